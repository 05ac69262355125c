"""Chooses the collections that a search looks in, and says why it leaves out the caller's others."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from facegraph.errors import InvalidInput, NotFound
from facegraph.limits import MAX_REASON_LENGTH
from facegraph.services.core import Deps, Visible, list_collections, read_collection
from facegraph.services.corrections import clean_text
from facegraph.store import Collection

WHY_NOT = {
    "not_asked": "Other collections were named.",
    "empty": "It has no faces.",
    "other_model": "Its faces are from another model.",
    "kept_out": "An admin keeps it out of searches across collections.",
    "reason_required": "A search across collections must give a reason to reach it.",
}


@dataclass(frozen=True)
class Scope:
    collections: list[Collection]
    left_out: dict[str, str] = field(default_factory=dict)  # by name, a key of WHY_NOT
    reason: str | None = None


def within(deps: Deps, name: str, reason: str | None = None) -> Scope:
    """One collection, for a probe that is not another's."""
    return Scope([read_collection(deps, name)], reason=clean_text("reason", reason, MAX_REASON_LENGTH))


def scope_of(
    deps: Deps,
    visible: Visible,
    *,
    names: Sequence[str] = (),
    model: str | None = None,
    dimension: int | None = None,
    homes: Sequence[str] = (),
    reason: str | None = None,
) -> Scope:
    """For a search across collections: those in `names`, or else all visible ones of one model.

    The probes have the given `model` and `dimension`, or those of the collections that they come from, their `homes`.
    """
    reason = clean_text("reason", reason, MAX_REASON_LENGTH)
    known = {c.name: c for c in list_collections(deps) if visible(c.name)}
    for name in (name for name in (*names, *homes) if name not in known):
        raise NotFound(f"No collection is called {name!r:.140}. `facegraph collections` lists them.")
    if homes:
        model, dimension = known[homes[0]].model or model, known[homes[0]].dimension

    def why_not(c: Collection) -> str | None:
        if names and c.name not in names:
            return "not_asked"
        if not (names or c.faces):
            return "empty"
        foreign = (model or homes) and c.name not in homes and _label(c.model) != _label(model)
        if not names and (foreign or dimension not in (None, c.dimension)):
            return "other_model"
        return "kept_out" if c.keep_out_of_search else "reason_required" if c.require_reason and not reason else None

    left_out = {name: why for name, c in known.items() if (why := why_not(c))}
    chosen = [known[name] for name in dict.fromkeys(names or known) if name not in left_out]
    labels = [model, *(c.model for c in chosen), *(known[name].model for name in homes)]
    models = {_label(label) for label in labels if label} if names or model else set(map(_label, labels[1:]))
    if len(models) > 1:
        raise InvalidInput(
            f"Faces from different models cannot be compared, and this would mix {', '.join(sorted(models))}. "
            "Name one model, or collections that share one."
        )
    if not chosen and {"kept_out", "reason_required"}.isdisjoint(left_out.values()):
        wanted = f"from the model {model!r:.80}" if model else "from any model"
        length = f" with {dimension} values" if dimension else ""
        raise NotFound(f"No collection holds faces {wanted}{length}. `facegraph collections` lists what there is.")
    return Scope(chosen, left_out, reason)


def _label(model: str | None) -> str:
    return (model or "unnamed").casefold()
