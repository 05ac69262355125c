"""What every other package stands on: the deps, a collection's lock, the audit log and the change feed, and paging.

A write takes its collection's lock before it reads what it depends on. A read sees each identity whole.
"""

from facegraph.services.core.collections import (
    OPTIONS,
    SHARING,
    Visible,
    check_model,
    check_name,
    describe_collection,
    list_collections,
    options_after,
    put_collection,
    read_collection,
    unsaved_collection,
)
from facegraph.services.core.consistency import (
    get_collection,
    land_whole,
    lock_collection,
    locked,
    read_one_run,
    refuse_if_closed,
    refuse_if_held,
    same_run,
    stable_read,
    stable_reads,
    storable,
    under_lock,
    unveiled,
    upkeep,
)
from facegraph.services.core.cron import next_time, zone_name
from facegraph.services.core.deps import Deps, open_deps
from facegraph.services.core.events import (
    AUDIT_KEY,
    announce,
    audit,
    audit_each,
    audit_read,
    audit_reads,
    record_spooled,
)
from facegraph.services.core.lookup import (
    dissolved,
    find_face,
    find_identity,
    find_media,
    heir_of,
    standing_heir,
    standing_identity,
    writable_identity,
)
from facegraph.services.core.paging import DEFAULT_LIMIT, NEWEST, Cursors, Page, as_published
from facegraph.services.core.references import (
    collection_meant,
    holding,
    identities_named,
    identity_meant,
    media_meant,
    namesakes,
)
