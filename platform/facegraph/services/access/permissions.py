"""Who may do what: the one table for REST and the pages. docs/reference/roles.md is made from it."""

from dataclasses import dataclass
from enum import Enum

from facegraph.store.access import Role


@dataclass(frozen=True)
class _Rule:
    role: Role  # the least
    what: str
    everything: bool = False  # it spans all collections, so a token that is limited to some may not


class May(_Rule, Enum):
    READ = Role.READER, "Read and search identities, faces, pictures, decisions, history and runs"
    MONITOR = Role.READER, "Read health and metrics", True
    EXPORT = Role.ANALYST, "Download a collection as a spreadsheet"
    COOKBOOK = Role.ANALYST, "Run the cookbook's queries"
    CYPHER = Role.ANALYST, "Run any read-only Cypher", True
    ADD = Role.EDITOR, "Add faces, photos and video"
    CORRECT = Role.EDITOR, "Name, decide, link, undo and change metadata"
    RUN = Role.EDITOR, "Start, approve, cancel and schedule runs"
    CONFIGURE = Role.EDITOR, "Create and configure collections"
    ERASE = Role.ADMIN, "Erase, set a retention period and lift ledger entries"
    HOLD = Role.ADMIN, "Close a collection, and put it under legal hold"
    DISCLOSE = Role.ADMIN, "Export all that is held about one person"
    SHARE = Role.ADMIN, "Set how a collection is searched and linked with others"
    ADMINISTER = Role.ADMIN, "Manage tokens, webhooks and backups, and read the audit log", True
