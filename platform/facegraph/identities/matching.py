"""Gives each cluster of a new partition the id that it has the best claim to."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from facegraph.identities.lineage import Status, is_most
from facegraph.identities.state import State

Claim = tuple[int, str]


def new_id() -> str:
    """Random, so that a restored backup cannot issue an id twice. A spreadsheet takes none of them for a number."""
    return f"p{secrets.token_hex(8)}"


def match_ids(labels: Sequence[int], state: State, wanted: Sequence[str | None] | None = None) -> dict[int, str]:
    """An id for each label. `wanted` gives, for each face, an id that the caller would like it to have."""
    present = overlaps(labels, state.identity)
    preferred = overlaps(labels, wanted) if wanted is not None else Counter()
    claims = [
        *_of_people(labels, state, preferred, present),
        *_by_size(preferred, state),
        *_of_returning(labels, state, present),
    ]
    # Faces that take back an id of their own were only guests, however many, and must not cost their host its id.
    left = {label for label, id_ in grant(claims).items() if state.known[id_].status != Status.ACTIVE}
    staying = Counter({claim: n for claim, n in present.items() if claim[0] not in left})
    ids = grant([*claims, *_of_holders(staying, state)])
    return {label: ids.get(label) or new_id() for label in sorted(set(labels) - {-1})}


def overlaps(labels: Sequence[int], ids: Sequence[str | None]) -> Counter[Claim]:
    pairs = Counter(zip(labels, ids, strict=True))
    return Counter({(label, id_): n for (label, id_), n in pairs.items() if label >= 0 and id_ is not None})


def grant(claims: Iterable[Claim]) -> dict[int, str]:
    """Grant claims in order, one id to a label and one label to an id."""
    granted: dict[int, str] = {}
    taken = set()
    for label, id_ in claims:
        if label not in granted and id_ not in taken:
            granted[label] = id_
            taken.add(id_)
    return granted


def _by_size(shares: Counter[Claim], state: State) -> list[Claim]:
    claims = [claim for claim in shares if claim[1] in state.known]
    return sorted(claims, key=lambda claim: (-shares[claim], state.known[claim[1]].born))


def _of_people(labels: Sequence[int], state: State, preferred: Counter[Claim], present: Counter[Claim]) -> list[Claim]:
    """A named or confirmed id follows the faces that it had when the person said so."""
    ranked = []
    for id_, faces in [*state.named_faces().items(), *state.confirmed_faces()]:
        shares = Counter((labels[face], id_) for face in faces if labels[face] >= 0)
        if shares and (known := state.known.get(id_)):
            claim = max((n, preferred[claim], present[claim], claim) for claim, n in shares.items())[-1]
            rank = not known.name, claim not in preferred, known.status != Status.ACTIVE, -shares[claim], known.born
            ranked.append((*rank, claim))
    return [entry[-1] for entry in sorted(ranked)]


def _of_holders(present: Counter[Claim], state: State) -> list[Claim]:
    """An id may go to any cluster with some of its faces, unless another cluster has most of them."""
    total: Counter[str] = Counter()
    largest: Counter[str] = Counter()
    for (_, id_), n in present.items():
        total[id_] += n
        largest[id_] = max(largest[id_], n)
    return [
        (label, id_)
        for label, id_ in _by_size(present, state)
        if present[label, id_] == largest[id_] or not is_most(largest[id_], total[id_])
    ]


def _of_returning(labels: Sequence[int], state: State, present: Counter[Claim]) -> Iterator[Claim]:
    """A retired id comes back to a cluster that is mostly its faces, once they have parted from their hosts."""
    hosts: dict[Claim, Counter[str]] = defaultdict(Counter)
    for label, host, former in zip(labels, state.identity, state.former, strict=True):
        if former and host and label >= 0:
            for id_ in set(former):
                if id_ in state.known and state.known[id_].status != Status.ACTIVE:
                    hosts[label, id_][host] += 1
    cluster_size: Counter[int] = Counter()
    host_size: Counter[str] = Counter()
    for (label, host), n in present.items():
        cluster_size[label] += n
        host_size[host] += n
    guests: dict[str, Counter[str]] = defaultdict(Counter)
    for (_, id_), counts in hosts.items():
        guests[id_] += counts
    everywhere = {id_: counts.total() + state.known[id_].elsewhere for id_, counts in guests.items()}

    def likeness(claim: Claim) -> float:
        shared = hosts[claim].total()
        return shared / (cluster_size[claim[0]] + everywhere[claim[1]] - shared)

    returned: dict[int, str] = {}
    for label, id_ in sorted(sorted(hosts), key=likeness, reverse=True):
        shared = hosts[label, id_].total()
        unclaimed = everywhere[id_] - sum(hosts[other, id_].total() for other in returned if (other, id_) in hosts)
        host, from_host = hosts[label, id_].most_common(1)[0]
        hosts_own = host_size[host] - guests[id_][host]
        parted = 2 * (present[label, host] - from_host) < hosts_own
        related = state.known[id_].status == Status.DISSOLVED or state.final_heir(id_) == host
        if label not in returned and parted and related and is_most(shared, max(cluster_size[label], unclaimed - 1)):
            returned[label] = id_
            yield label, id_
