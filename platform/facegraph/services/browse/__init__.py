"""Browsing: lists of identities, one identity from several sides, and what an old id stands for today."""

from facegraph.services.browse.census import take_census
from facegraph.services.browse.gallery import (
    cards_in_media,
    face_cards,
    has_preview,
    identity_cards,
    kinds_of,
    names_of,
)
from facegraph.services.browse.listing import SORTS, count_identities, list_identities
from facegraph.services.browse.metadata import metadata_of
from facegraph.services.browse.names import folded
from facegraph.services.browse.reading import (
    Merged,
    describe_identities,
    get_identity,
    identity_faces,
    look_up_identities,
    resolve_identities,
)
from facegraph.services.browse.views import (
    close_rival,
    companions,
    days_seen,
    least_certain,
    lookalikes,
    neighbourhood,
    sightings,
)
