"""Writes names and their decisions, some people to a transaction."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from facegraph import store
from facegraph.errors import Conflict
from facegraph.identities.known_names import Naming, person_key, plan_names
from facegraph.progress import Progress
from facegraph.services.core import Deps, announce, audit, lock_collection, locked
from facegraph.services.membership import Present, mark_stale, read_part, rearrange
from facegraph.services.names.claims import Claim
from facegraph.services.names.report import Findings
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.values import chunks

# Other writers wait while a batch is written.
_FACES_A_BATCH = 5000
_PEOPLE_A_BATCH = 250

People = dict[str, list[int]]


def give_names(
    deps: Deps,
    began: Collection,
    claims: Mapping[int, Claim],
    note: str,
    findings: Findings,
    actor: str,
    progress: Progress,
) -> Counter[str]:
    """How many faces each name went to.

    A face gets a name once only. If it has lost that since, a person wanted so, and no import may put it back.
    """
    people: People = defaultdict(list)
    for row, (face, name) in sorted(claims.items()):
        if face.given != _digest(name):
            people[name].append(row)
        elif person_key(face.name or "") != person_key(name):
            now = f"now has the name “{face.name}”" if face.name else "now has none"
            findings.refuse(name, f"it had that name before, and after a correction {now}", face)

    names = {row: name for row, (_, name) in claims.items()}
    given: Counter[str] = Counter()
    done, total = 0, sum(map(len, people.values()))
    for batch in _batches(people):
        progress("give names", done, total)
        deps.require_space()
        with locked(deps, began.name, settled=True) as (tx, collection):
            if collection.uid != began.uid:
                raise Conflict(f"The collection {began.name!r} was erased meanwhile. Import its faces again.")
            part, naming = _plan(tx, collection, batch, names)
            if naming.decisions:
                _write(deps, tx, collection, part, naming, names, note, actor)
        for row, why in naming.refused.items():
            findings.refuse(names[row], why, claims[row][0])
        given.update(names[row] for decision in naming.decisions for row in decision.sides[0])
        done += sum(map(len, batch.values()))
    return given


def _digest(name: str) -> str:
    """The name itself must not stay on a face after a person has removed it from the identity."""
    return hashlib.sha256(person_key(name).encode()).hexdigest()[:12]


def _batches(people: People) -> Iterator[People]:
    """The largest first, so that an identity's id goes to the person who has most faces."""
    batch: People = {}
    size = 0
    for name in sorted(people, key=lambda name: -len(people[name])):
        for rows in chunks(people[name], _FACES_A_BATCH):
            if size + len(rows) > _FACES_A_BATCH or len(batch) == _PEOPLE_A_BATCH:
                yield batch
                batch, size = {}, 0
            batch[name], size = rows, size + len(rows)
    if batch:
        yield batch


def _plan(tx: Tx, collection: Collection, batch: People, names: Mapping[int, str]) -> tuple[Present, Naming]:
    # Read again under the lock, since another import may have named some of them meanwhile.
    given = dict(store.names.given_names(tx, collection.name, [row for rows in batch.values() for row in rows]))
    digests = {name: _digest(name) for name in batch}
    people = {name: [row for row in batch[name] if given.get(row, mark) != mark] for name, mark in digests.items()}
    keys = set(map(person_key, people))
    hosts = [row for name, row in store.names.named_people(tx, collection.name) if person_key(name) in keys]
    part = read_part(tx, collection, [*given, *hosts])
    return part, plan_names(part.state, people, names, collection.seq)


def _write(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    part: Present,
    naming: Naming,
    names: Mapping[int, str],
    note: str,
    actor: str,
) -> None:
    name, before, decisions = collection.name, part.state, naming.decisions
    cause = decisions[0].id if len(decisions) == 1 else None
    plan = rearrange(deps, tx, collection, replace(part, state=naming.state), "decision", cause)
    store.names.sign_change(tx, name, collection.seq, actor)
    rows = before.rows.tolist()
    digests = {row: _digest(names[row]) for decision in decisions for row in decision.sides[0]}
    anchors = zip(rows, before.anchor, naming.state.anchor, strict=True)
    store.names.anchor_faces(
        tx, name, [(row, new, digests.get(row)) for row, old, new in anchors if old != new or row in digests]
    )

    # Decisions are ordered and paged by their seq, so each has its own.
    moved = Counter(new for old, new in zip(before.identity, plan.identity, strict=True) if old != new)
    items = []
    for seq, decision in enumerate(decisions, collection.seq):
        said = {"kind": decision.kind, "identities": decision.identities}
        stamp = {"id": decision.id, "seq": seq, "moved": moved[decision.identities[0]], "by": actor, "note": note}
        items.append({"stamp": stamp | said, "sides": decision.sides})
        audit(deps, tx, actor, "decision.make", name, decision=decision.id, **said)
    store.names.create_decisions(tx, name, items)
    mark_stale(deps, tx, collection, [decision.identities[0] for decision in decisions])
    last = collection.seq + len(decisions) - 1
    update_collection(tx, collection, seq=last, changed=last)

    if naming.names:
        collection = lock_collection(tx, name)  # a second change needs a seq of its own
        store.names.set_names(tx, name, list(naming.names.items()))
        announce(tx, collection, "named", by=actor, identities=list(naming.names))
        update_collection(tx, collection, changed=collection.seq)
        for identity in naming.names:
            audit(deps, tx, actor, "identity.edit", name, identity=identity, fields=["name"])
