"""From a partition and the present state to the changes that must be written."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from facegraph.identities.constraints import apply_decisions
from facegraph.identities.lineage import Status, is_most
from facegraph.identities.matching import grant, match_ids, new_id, overlaps
from facegraph.identities.state import State
from facegraph.vectors import Labels, Vectors


@dataclass(frozen=True)
class Fate:
    """What becomes of an identity whose faces change."""

    status: Status = Status.ACTIVE
    new: bool = False
    heir: str | None = None
    successors: Sequence[str] | None = None
    split_from: str | None = None


@dataclass(frozen=True)
class Plan:
    identity: Sequence[str | None]  # for each face of the state
    cluster: Sequence[str | None]  # as State.cluster
    fates: dict[str, Fate]
    counts: dict[str, int] = field(default_factory=dict)
    named_splits: Sequence[str] = ()


def reconcile(
    state: State,
    labels: Labels,
    vectors: Vectors,
    *,
    wanted: Sequence[str | None] | None = None,
    reclustered: bool = False,
) -> Plan:
    """Apply the decisions to `labels` and match ids. `reclustered` says that the labels are a method's new answer."""
    final = apply_decisions(labels, state, vectors).tolist()
    ids = match_ids(final, state, wanted)
    identity = [ids.get(label) for label in final]
    keys = _cluster_keys(labels.tolist(), identity, state) if reclustered else state.method_clusters()
    # A face that only a decision ever placed has a cluster to itself, so that undoing the decision frees it.
    cluster = [None if key == id_ else key or new_id() for key, id_ in zip(keys, identity, strict=True)]

    flows = Counter(zip(state.identity, identity, strict=True))
    leaving: dict[str, Counter[str]] = defaultdict(Counter)
    arriving: dict[str, Counter[str]] = defaultdict(Counter)
    for (before, after), n in flows.items():
        if before and after:
            leaving[before][after] = arriving[after][before] = n
    changed = sorted({id_ for before, after in flows if before != after for id_ in (before, after) if id_})
    alive = set(ids.values())
    stored = {id_ for id_, known in state.known.items() if not known.new}
    fates = {id_: _kept(id_ not in stored, arriving[id_]) if id_ in alive else lost_to(leaving[id_]) for id_ in changed}
    counts = {
        "faces": len(identity) - identity.count(None),
        "identities": len(alive),
        "placed": sum(n for (before, after), n in flows.items() if after and not before),
        "moved": sum(n for (before, after), n in flows.items() if before and before != after),
        "created": sum(fate.new for fate in fates.values()),
        "merged": sum(fate.status == Status.MERGED for fate in fates.values()),
        "dissolved": sum(fate.status == Status.DISSOLVED for fate in fates.values()),
        "split": sum(len(leaving[id_]) > 1 for id_ in changed),
    }
    named_splits = [id_ for id_ in changed if len(leaving[id_]) > 1 and id_ in state.known and state.known[id_].name]
    return Plan(identity, cluster, fates, counts, named_splits)


def _kept(new: bool, sources: Counter[str]) -> Fate:
    return Fate(new=new, split_from=sources.most_common(1)[0][0] if new and sources else None)


def lost_to(destinations: Counter[str]) -> Fate:
    """Of an identity whose faces all went to others."""
    ranked = destinations.most_common()
    if ranked and is_most(ranked[0][1], destinations.total()):
        return Fate(Status.MERGED, heir=ranked[0][0])
    return Fate(Status.DISSOLVED, successors=[id_ for id_, _ in ranked])


def _cluster_keys(labels: Sequence[int], identity: Sequence[str | None], state: State) -> list[str | None]:
    """A key for each of the method's clusters: its identity's id where no decision touched it, else its old key."""
    old = state.method_clusters()
    shares = overlaps(labels, identity)
    label_size, id_size = Counter(labels), Counter(identity)
    untouched = [(label, id_) for (label, id_), n in shares.items() if n == label_size[label] == id_size[id_]]
    keys = grant([*untouched, *(claim for claim, _ in [*overlaps(labels, old).most_common(), *shares.most_common()])])
    keys |= {label: new_id() for label in label_size.keys() - keys.keys() - {-1}}
    return [keys.get(label, key) for label, key in zip(labels, old, strict=True)]


def follow(labels: Labels, identity: Sequence[str | None]) -> Labels:
    """Place the faces that `labels` leaves out with most of their present identity, or keep that identity as it is."""
    missing = [(face, id_) for face in (labels < 0).nonzero()[0].tolist() if (id_ := identity[face])]
    if not missing:
        return labels
    homes = {id_: label for (label, id_), _ in reversed(overlaps(labels.tolist(), identity).most_common())}
    followed = labels.copy()
    fresh = int(labels.max()) + 1
    for face, id_ in missing:
        followed[face] = homes.setdefault(id_, fresh + len(homes))
    return followed
