"""Works out how membership must change, in parts that each hold whole groups. identities/groups.py says what one is."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.identities.groups import Numbers, changing_groups, packed
from facegraph.identities.kinds import VOUCHING, Kind
from facegraph.identities.lineage import Status
from facegraph.identities.plan import Plan, follow, reconcile
from facegraph.identities.state import State
from facegraph.parts import Bundle, Made
from facegraph.services.membership import as_known, standing_decisions, steps_for
from facegraph.services.runs import steps
from facegraph.services.runs.attempt import Outdated
from facegraph.services.runs.survey import ABSENT, Survey, Tie, decoded, encoded, take_survey
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.store.jobs import Basis, Preview
from facegraph.store.membership import Step
from facegraph.values import Document, chunks
from facegraph.vectors import Labels, Vectors

# The weight of a batch. A read may have to wait for one to land, so they are small.
_A_BATCH = 2000
_MOVES_SHOWN = 100
_SUMMED = ("placed", "moved", "created", "merged", "dissolved", "split")


@dataclass(frozen=True)
class Batch:
    """The change to some whole groups."""

    step: Step
    homes: dict[str, int]  # for each id that the groups have or give, the row of a face that has it


@dataclass(frozen=True)
class Draft:
    """A run's plan, as its bundles keep it. The arrays are by row, with -1 for none."""

    shop: RunWorkshop
    basis: Basis

    @cached_property
    def survey(self) -> Survey:
        return Survey(**self.shop[self.basis.bundle("survey")])

    @cached_property
    def _groups(self) -> Bundle:
        return self.shop[self.basis.bundle("groups")]

    @cached_property
    def _whole(self) -> Bundle:
        return self.shop[self.basis.bundle("draft")]

    @property
    def labels(self) -> Labels:
        """The method's clusters."""
        return self._groups["labels"]

    @property
    def group(self) -> NDArray[np.int32]:
        return self._groups["group"]

    @property
    def vouched(self) -> NDArray[np.int64]:
        """The rows that a person has vouched for."""
        return self._groups["vouched"]

    @property
    def confirmed(self) -> NDArray[np.int32]:
        """The identities that those rows are in beforehand, by their places in `ids`."""
        return np.unique(self.survey.identity[self.vouched[self.vouched < self.basis.rows]].clip(min=-1))

    @property
    def identity(self) -> NDArray[np.int32]:
        """Afterwards, by its place in `ids`."""
        return self._whole["identity"]

    @property
    def ids(self) -> NDArray[np.bytes_]:
        """The survey's, and then the new ones."""
        return self._whole["ids"]

    @property
    def counts(self) -> dict[str, int]:
        return dict(self._whole.documents["counts"])

    @property
    def preview(self) -> Preview:
        return Preview(moves=self._whole.documents["moves"], named_splits=self._whole.documents["named_splits"])

    @cached_property
    def _commits(self) -> list[list[tuple[int, int]]]:
        return list(self._whole.documents["commits"])

    @property
    def batches(self) -> int:
        return len(self._commits)

    def batch(self, number: int) -> Batch:
        name = self.basis.bundle("plan")
        found = [self.shop[f"{name}-{part}"].documents[f"batch{place}"] for part, place in self._commits[number]]
        homes = {id_: row for one in found for id_, row in one["homes"].items()}
        return Batch(steps.joined(one["step"] for one in found), homes)

    def plan(self, state: State, vectors: Vectors) -> Plan:
        """For some whole groups. A face that the method did not see stays with most of its identity."""
        seen = state.rows < self.basis.rows
        labels, earlier = np.full((2, len(seen)), -1)
        labels[seen], earlier[seen] = self.labels[state.rows[seen]], self.survey.earlier[state.rows[seen]]
        wanted = decoded(self.survey.ids, earlier) if earlier.max(initial=-1) >= 0 else None
        labels = np.unique(np.append(labels, -1), return_inverse=True)[1][:-1] - 1
        return reconcile(state, follow(labels, state.identity), vectors, wanted=wanted, reclustered=True)


def draw_up(shop: RunWorkshop, basis: Basis, labels: Labels, as_of: int | None) -> Draft:
    """`labels` are for the workshop's faces. A rollback has none, and gives the seq that it goes back to."""

    def gather() -> Made:
        survey = take_survey(shop, basis, as_of)
        shop.report("match ids")
        groups = shop.once(basis.bundle("groups"), lambda: _find_groups(shop, survey, labels, as_of is not None))
        count = int(groups["part"].max(initial=-1)) + 1
        return _gather(survey, shop.each(basis.bundle("plan"), _plan_part, count, seq=basis.seq, rows=basis.rows))

    shop.once(basis.bundle("draft"), gather)
    return Draft(shop, basis)


def _find_groups(shop: RunWorkshop, survey: Survey, found: Labels, rollback: bool) -> Made:
    if (survey.identity[shop.rows] == ABSENT).any():
        raise Outdated
    labels = survey.earlier.copy()
    if not rollback:
        labels[shop.rows] = found
    with shop.deps.graph.read() as tx:
        decisions = store.membership.standing_decisions(tx, shop.collection.name)

    # A former id makes no group: there are many, and Known.elsewhere keeps two parts from both bringing one back.
    claims = survey.roles != Tie.FORMER
    wanting = np.flatnonzero(survey.earlier >= 0)
    confirmed = [(row, d.identities[0]) for d in decisions if d.kind is Kind.CONFIRM for row in d.first]
    confirmed = [(row, id_) for row, id_ in confirmed if row < len(labels)]
    tied = np.concatenate([survey.tied[claims], wanting, [row for row, _ in confirmed]]).astype(np.int64)
    claimed = survey.ties[claims], survey.earlier[wanting], survey.numbers([id_ for _, id_ in confirmed])
    ties = np.concatenate(claimed, dtype=np.int64)
    group = changing_groups(labels, survey.identity.clip(min=-1), tied[ties >= 0], ties[ties >= 0])

    sizes = np.bincount(group + 1)[1:]
    parts = packed(sizes, int(sizes.sum()) // shop.parts(int(sizes.sum())) + 1)
    vouched = np.array([row for d in decisions if d.kind in VOUCHING for row in d.first], np.int64)
    return {"labels": labels, "group": group, "part": np.append(parts, np.int32(-1))[group], "vouched": vouched}


def _plan_part(shop: RunWorkshop, part: int, seq: int, rows: int) -> Made:
    draft = Draft(shop, Basis(seq, rows))
    state = _state(draft, part)
    plan = draft.plan(state, shop.folder.vectors(rows))
    shop.progress("match ids", 1, 2)
    given = [id_ for id_ in dict.fromkeys(plan.identity) if id_]
    numbers: dict[str | None, int] = {None: -1} | {id_: place for place, id_ in enumerate(given)}
    pairs = zip(state.identity, plan.identity, strict=True)
    flows = Counter((old, new) for old, new in pairs if old and old != new)
    moves = [(old, new if new in state.known else None, n) for (old, new), n in flows.most_common(_MOVES_SHOWN)]
    batches = _batches(state, plan, draft.group)
    return Bundle(
        {"rows": state.rows, "ids": encoded(given), "identity": np.array([numbers[id_] for id_ in plan.identity])},
        summary={"counts": plan.counts, "moves": moves, "named_splits": plan.named_splits},
        weights=[steps.weight(batch.step) for batch in batches],
        **{f"batch{place}": vars(batch) for place, batch in enumerate(batches)},
    )


def _state(draft: Draft, part: int) -> State:
    shop, survey, name = draft.shop, draft.survey, draft.shop.collection.name
    parts = shop[draft.basis.bundle("groups")]["part"]
    rows, here = np.flatnonzero(parts == part), parts[survey.tied] == part
    tied, ties, roles = np.searchsorted(rows, survey.tied[here]), survey.ties[here], survey.roles[here]
    cluster, anchor = np.full((2, len(rows)), -1)
    for column, role in ((cluster, Tie.CLUSTER), (anchor, Tie.ANCHOR)):
        column[tied[roles == role]] = ties[roles == role]
    former: dict[int, list[str]] = {}
    past = roles == Tie.FORMER
    for face, id_ in zip(tied[past].tolist(), decoded(survey.ids, ties[past]), strict=True):
        former.setdefault(face, []).append(str(id_))

    # Where two parts have as many of an id's former faces, the first of them has the better claim.
    others = (survey.roles == Tie.FORMER) & ~here & (survey.identity[survey.tied] >= 0)
    elsewhere = np.bincount(survey.ties[others], minlength=len(survey.ids))
    elsewhere[survey.ties[others & (parts[survey.tied] >= 0) & (parts[survey.tied] < part)]] += 1
    numbers = np.unique(np.concatenate([survey.identity[rows], survey.earlier[rows], ties]))
    numbers = numbers[numbers >= 0]
    outside = dict(zip(map(str, decoded(survey.ids, numbers)), elsewhere[numbers].tolist(), strict=True))
    with shop.deps.graph.read() as tx:
        found = [one for chunk in chunks(list(outside)) for one in store.core.identities_by_ids(tx, name, chunk)]
        decisions = standing_decisions(tx, name)
    return State(
        rows,
        identity=decoded(survey.ids, survey.identity[rows]),
        cluster=decoded(survey.ids, cluster),
        anchor=decoded(survey.ids, anchor),
        former=[former.get(face) for face in range(len(rows))],
        known={one.id: as_known(one, outside[one.id]) for one in found if one.status is not Status.ERASED},
        decisions=decisions,
    )


def _batches(state: State, plan: Plan, group: Numbers) -> list[Batch]:
    rows = state.rows.tolist()
    homes = {
        id_: row for column in (state.identity, plan.identity) for id_, row in zip(column, rows, strict=True) if id_
    }
    group_of = dict(zip(rows, group[state.rows].tolist(), strict=True))
    whole = steps.joined(steps_for(state, plan, [None] * len(rows)))
    changes = steps.divided(whole, lambda id_: group_of[homes[id_]], group_of.__getitem__)
    # A group that needs no change is in a batch too, since a decision meanwhile could make it need one.
    groups = sorted(set(group_of.values()))
    lots = packed(np.array([steps.weight(changes.get(one, Step())) for one in groups]), _A_BATCH)
    lot_of = dict(zip(groups, lots.tolist(), strict=True))
    batches: list[tuple[list[Step], dict[str, int]]] = [([], {}) for _ in range(lots.max() + 1)]
    for one, step in changes.items():
        batches[lot_of[one]][0].append(step)
    for id_, row in homes.items():
        batches[lot_of[group_of[row]]][1][id_] = row
    return [Batch(steps.joined(own), own_homes) for own, own_homes in batches]


def _gather(survey: Survey, parts: list[Bundle]) -> Made:
    identity, ids, count = survey.identity.clip(min=-1), [survey.ids], len(survey.ids)
    for part in parts:
        numbers = survey.numbers([id_.decode() for id_ in part["ids"].tolist()])
        ids.append(part["ids"][numbers < 0])
        numbers[numbers < 0] = count + np.arange(len(ids[-1]))
        count += len(ids[-1])
        identity[part["rows"]] = np.append(numbers, -1)[part["identity"]]

    summaries: list[Document] = [part.documents["summary"] for part in parts]
    counts = {what: sum(one["counts"][what] for one in summaries) for what in _SUMMED}
    counts |= {"faces": int((identity >= 0).sum()), "identities": int(np.count_nonzero(np.bincount(identity + 1)[1:]))}
    largest = sorted((move for one in summaries for move in one["moves"]), key=lambda move: -move[2])[:_MOVES_SHOWN]
    weights = {(part, place): w for part, one in enumerate(parts) for place, w in enumerate(one.documents["weights"])}
    return Bundle(
        {"identity": identity, "ids": np.concatenate(ids)},
        counts=counts,
        moves=[dict(zip(("from", "to", "faces"), move, strict=True)) for move in largest],
        named_splits=sorted(id_ for one in summaries for id_ in one["named_splits"]),
        commits=[list(weights)] if sum(weights.values()) <= steps.AT_ONCE else [[batch] for batch in weights],
    )
