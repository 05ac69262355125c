"""Search: the identities that an embedding, a stored face or identity, or a photo is likely to be.

The probe is never kept.
"""

from facegraph.services.search.finding import DEFAULT_RESULTS, LEAD, search, search_one
from facegraph.services.search.glimpses import Glimpse, glimpse_of, unseal_glimpse
from facegraph.services.search.odds import ACROSS, confidence_of
from facegraph.services.search.photos import chosen_face, search_photo
from facegraph.services.search.probes import Probe, embedding_probe, face_probe, identity_probe
from facegraph.services.search.scope import WHY_NOT, Scope, scope_of, within
