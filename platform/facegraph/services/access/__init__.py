"""Access: tokens, sessions, who may do what, reading the audit log, and the receipts of repeated requests.

The graph holds no secret, only keyed hashes and sealed text, since Cypher can read any node.
"""

from facegraph.services.access.audit_log import Filter, export_events, list_events
from facegraph.services.access.permissions import May
from facegraph.services.access.receipts import claim_receipt, drop_receipt, fill_receipt, prune_receipts
from facegraph.services.access.sessions import LIFETIME_SECONDS, end_session, session_token, start_session
from facegraph.services.access.tokens import (
    Token,
    authenticate,
    create_token,
    list_tokens,
    replay_revocations,
    revoke_token,
)
