"""Carries a collection's erasures over to one that is restored from it, under any name and into any home."""

from collections.abc import Sequence

from facegraph.services.core import Deps
from facegraph.services.erasure.ledger_keys import KINDS, Erased, entry_with, scope_of, secret_in
from facegraph.store.ledger import Entry, Tables


def inherit_erasures(deps: Deps, name: str, uid: str, secrets: Sequence[bytes], source: Tables) -> None:
    """`secrets` are those that `Erased` had for the collection, and `source` is the ledger of the home it was in.

    What was erased here from an earlier restore of it counts too, or a second restore would bring that back.
    """
    heir = Erased(deps, name)
    kin = [secrets[0]]
    for secret in kin:
        heirs = (secret_in(deps, entry) for entry in deps.ledger.entries(f"heir {scope_of(secret)}").values())
        kin += [found for found in heirs if found not in kin]

    entries = []
    if secrets[0] != heir.secrets[0]:
        entries.append(entry_with(deps, f"heir {scope_of(secrets[0])}", heir.secrets[0]))
    for secret in {*secrets, *kin}.difference(heir.secrets):
        entries.append(entry_with(deps, f"inherits {heir.scope}", secret))
    for kind in KINDS:
        own = deps.ledger.entries(f"{kind} {heir.scope}")
        for table in (f"{kind} {scope_of(secret)}" for secret in kin):
            lifted = deps.ledger.entries(f"lifted {table}")
            given = {key: entry for key, entry in source.get(table, {}).items() if key not in lifted}
            for key, entry in (given | deps.ledger.entries(table)).items():
                # Rows are never renumbered, so an entry's row holds in the new folder too.
                copy: Entry = {**entry, "kind": f"{kind} {heir.scope}"}
                if "store" in copy:
                    copy["store"] = uid
                if own.get(key) != copy:
                    entries.append(copy)
    deps.ledger.append(entries)
