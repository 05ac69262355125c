"""Writes a plan's batches, each in one transaction. A group that has changed since the plan is planned again."""

import numpy as np

from facegraph import store
from facegraph.services.core import land_whole, lock_collection
from facegraph.services.membership import apply_steps, read_part, steps_for
from facegraph.services.runs import steps
from facegraph.services.runs.planning import Batch, Draft
from facegraph.services.runs.switching import begin_switch
from facegraph.services.scores import Scored, stored_measures, worth_writing
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.membership import Step
from facegraph.store.queries import Properties


class Touched:
    """The groups and identities that anyone has changed since a plan's basis."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.seen = draft, draft.basis.seq
        self.groups = np.zeros(draft.group.max(initial=-1) + 2, bool)  # the last stands for no group
        self.ids = set[str]()

    def catch_up(self, tx: Tx, collection: Collection) -> bool:
        """Call it under the lock, before writing. Says whether there was anything new."""
        found = store.runs.changes_since(tx, collection.name, self.seen)
        if collection.changed > self.seen:
            found += store.runs.decisions_since(tx, collection.name, self.seen)
        for rows, ids in found:
            self.add(rows)
            self.ids.update(ids)
        if pruned := collection.feed_floor > self.seen:
            self.groups[:] = True
        self.seen = collection.seq - 1
        return bool(found) or pruned

    def add(self, rows: list[int]) -> None:
        self.groups[self.draft.group[[row for row in rows if row < self.draft.basis.rows]]] = True

    def among(self, batch: Batch) -> set[int]:
        self.add([batch.homes[id_] for id_ in self.ids.intersection(batch.homes)])
        rows = [*batch.homes.values(), *steps.moving_rows(batch.step)]
        groups = np.unique(self.draft.group[rows])
        return set(groups[self.groups[groups]].tolist())


class Mover:
    def __init__(self, draft: Draft, scored: Scored) -> None:
        self.draft, self.scored, self.touched = draft, scored, Touched(draft)
        self.deps, self.run = draft.shop.deps, draft.shop.claim.id
        new = scored.confidence(draft.basis.rows)
        self.confidence = np.where(np.isnan(new), draft.survey.confidence.clip(min=0), new)

    def write(self, tx: Tx, collection: Collection, batch: Batch) -> bool:
        """Call it under the lock. Says whether some was too much for one transaction, so that a switch has begun."""
        group, step, switching = self.draft.group, batch.step, False
        self.touched.catch_up(tx, collection)
        if collection.erasures != self.draft.shop.snapshot.erasures:  # the feed has no row of an erased face
            rows = steps.joining_rows(step)
            self.touched.add(list(set(rows).difference(store.runs.nodes_of_rows(tx, collection.name, rows)[0])))
        if again := self.touched.among(batch):
            in_doubt = steps.divided(
                step, lambda id_: group[batch.homes[id_]] in again, lambda row: group[row] in again
            )
            step = in_doubt.get(False, Step())
        if step:
            switching = self._move(tx, collection, self._with_scores(tx, collection, step, batch.homes))
        if again:
            collection = lock_collection(tx, collection.name)  # a second change needs a seq of its own
            switching = self._move(tx, collection, self._planned_again(tx, collection, again))
        land_whole(self.deps, tx, collection)
        return switching

    def _move(self, tx: Tx, collection: Collection, step: Step) -> bool:
        if steps.weight(step) > steps.AT_ONCE:
            begin_switch(self.draft.shop, tx, collection, step)
            return True
        revised = [str(item["id"]) for item in step.get("revise_identities", ())]
        revived = len(revised) - len(stored_measures(tx, collection, revised, ()))
        gained = len(step.get("create_identities", ())) + revived - len(step.get("retire_identities", ()))
        apply_steps(tx, collection, [step], "run", self.run)
        update_collection(tx, collection, identities=collection.identities + gained)
        return False

    def _with_scores(self, tx: Tx, collection: Collection, step: Step, homes: dict[str, int]) -> Step:
        labels = {id_: int(self.draft.identity[homes[id_]]) for id_ in steps.identities_of(step)}
        measures = self.scored.measures(list(labels.values()))
        revised = [str(item["id"]) for item in step.get("revise_identities", ())]
        stored = stored_measures(tx, collection, revised, ["quality"])

        def scored(item: Properties) -> Properties:
            new, old = measures.get(labels[str(item["id"])], {}), stored.get(str(item["id"]), {})
            # Every face has a copy of its identity's quality, so one new face must not rewrite them all for a trifle.
            return {**item, **new, **({} if "quality" in worth_writing(old, new) else old)}

        joining = step.get("join_identities", ())
        return step | Step(
            create_identities=list(map(scored, step.get("create_identities", ()))),
            revise_identities=list(map(scored, step.get("revise_identities", ()))),
            join_identities=[(id_, rows, self.confidence[rows].tolist()) for id_, rows, _ in joining],
        )

    def _planned_again(self, tx: Tx, collection: Collection, groups: set[int]) -> Step:
        """From the graph as it is, for all that these groups now reach. The quick worker scores the outcome."""
        draft = self.draft

        def cluster_mates(rows: list[int]) -> list[int]:
            labels = draft.labels[[row for row in rows if row < draft.basis.rows]]
            return list(np.flatnonzero(np.isin(draft.labels, labels[labels >= 0])).tolist())

        seeds = np.flatnonzero(np.isin(draft.group, list(groups))).tolist()
        part = read_part(tx, collection, seeds, clusters=True, along=cluster_mates)
        state, confidence = part.state, np.nan_to_num(part.confidence)
        plan = draft.plan(state, self.deps.folder(collection).vectors(collection.rows))
        seen = state.rows < draft.basis.rows
        confidence[seen] = self.confidence[state.rows[seen]]
        stale = Step(mark_stale=sorted({id_ for id_ in plan.identity if id_}))
        return steps.joined([*steps_for(state, plan, confidence.tolist()), stale])
