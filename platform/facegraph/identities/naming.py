"""What a plan does to names and notes that the person who asked for it may not expect."""

from collections import Counter

from facegraph.identities.lineage import Status
from facegraph.identities.plan import Plan
from facegraph.identities.state import Known, State
from facegraph.values import name_key


def surprises(state: State, plan: Plan, *, merging: bool) -> dict[str, str]:
    """A sentence for each, under the `mention` of the identity whose name it is.

    Whoever merges a few named faces with many unnamed ones means to name them all. Whoever moves a face or undoes a
    split does not.
    """
    sizes, found = Counter(state.identity), {}
    for id_, fate in plan.fates.items():
        if fate.status == Status.ACTIVE:
            continue
        lost, heir = state.known[id_], state.known.get(fate.heir or "", Known(Status.ACTIVE, 0))
        if not fate.heir and lost.described:
            subject = f"“{lost.name}”" if lost.name else "An identity with notes"
            found[mention(id_, lost.name)] = f"{subject} is left with no faces, and leaves the list of identities."
        elif lost.name and name_key(lost.name) != name_key(heir.name or ""):
            host = f"“{heir.name}”" if heir.name else "an identity that has no name"
            found[mention(id_, lost.name)] = (
                f"“{lost.name}” becomes part of {host}, where its name and notes are listed as earlier ones."
            )
        elif not merging and fate.heir and heir.name and not lost.name and sizes[id_] >= sizes[fate.heir]:
            found[mention(fate.heir, heir.name)] = (
                f"The name “{heir.name}” was given to a part only, and passes to all "
                f"{plan.identity.count(fate.heir):,} faces."
            )
    return found


def mention(identity: str, name: str | None) -> str:
    """Says that a person has seen this identity under this name."""
    return f"{identity} {name or ''}"
