"""Access: tokens, sessions, who may do what, the audit log, and the receipts of repeated requests.

The graph holds no secret, only keyed hashes and sealed text, since Cypher can read any node.
"""

from facegraph.services.access.audit_log import Filter, export_events, find_event, list_events, read_events
from facegraph.services.access.audit_upkeep import prune_audit, reseal_audit
from facegraph.services.access.callers import Token, provider
from facegraph.services.access.permissions import May
from facegraph.services.access.receipts import claim_receipt, drop_receipt, fill_receipt, prune_receipts
from facegraph.services.access.sessions import (
    LIFETIME_SECONDS,
    end_session,
    session_token,
    start_session,
    start_signed_on,
)
from facegraph.services.access.tokens import (
    authenticate,
    authenticate_bearer,
    create_token,
    list_tokens,
    rehash_tokens,
    replay_revocations,
    revoke_token,
)
