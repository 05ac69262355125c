"""Creates collections, and changes and describes their settings."""

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace

from facegraph import store
from facegraph.clustering.options import Options, check_options, typed_settings
from facegraph.errors import Conflict, InvalidInput, NotFound, PreconditionFailed
from facegraph.face_models import comparable
from facegraph.limits import MAX_DIMENSION, MIN_DIMENSION
from facegraph.neighbours.faiss_strings import check_factory, chosen_factory
from facegraph.services.core.consistency import get_collection, lock_collection, locked, storable
from facegraph.services.core.deps import Deps
from facegraph.services.core.events import audit
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.metadata import patched
from facegraph.store.metadata_filter import all_admit
from facegraph.store.migrations import FORMAT
from facegraph.store.queries import as_properties
from facegraph.values import Document

Visible = Callable[[str], bool]
"""Whether the caller may know of a collection."""

OPTIONS = ("method", "threshold", "k", "settings", "faiss_index")
_RANGES = {
    "dimension": (MIN_DIMENSION, MAX_DIMENSION),
    "stored_k": (1, 50),
    "approval_share": (0, 1),
    "retention_days": (1e-6, 365_000),
}
SHARING = ("keep_out_of_search", "require_reason", "suggest_links")
SETTINGS = (*OPTIONS, *_RANGES, "model", "keep_pictures", *SHARING, "metadata")
_STANDING = ("closed_at", "legal_hold")
_SHOWN = ("name", *SETTINGS, *_STANDING, "calibration", "faces", "identities", "last_run", "created_at", "version")
_NAME = re.compile(
    r"(?!\.+$)[^\x00-\x20\x7f/\ud800-\udfff]([^\x00-\x1f\x7f/\ud800-\udfff]{0,126}[^\x00-\x20\x7f/\ud800-\udfff])?"
)


def describe_collection(collection: Collection) -> Document:
    derived = {"detector": collection.photo_detector, "publishing": collection.moving}
    return {name: getattr(collection, name) for name in _SHOWN} | derived


def list_collections(deps: Deps, metadata: Mapping[str, Sequence[str]] | None = None) -> list[Collection]:
    """All, or those that have one of the values for each key."""
    with deps.graph.read() as tx:
        found = store.core.all_collections(tx)
    return [one for one in found if not one.erasing and all_admit(metadata or {}, one.metadata)]


def read_collection(deps: Deps, name: str) -> Collection:
    with deps.graph.read() as tx:
        return get_collection(tx, name)


def put_collection(
    deps: Deps, name: str, changes: Document, *, actor: str, version: int | None = None
) -> tuple[Collection, bool]:
    """Create the collection or change some of its SETTINGS. Also says whether it is new."""
    deps.require_space()
    with ExitStack() as writing:
        try:
            (tx, collection), created = writing.enter_context(locked(deps, name)), False
        except NotFound:
            tx = writing.enter_context(deps.graph.write())
            created, collection = _create(tx, name), lock_collection(tx, name)
        if version is not None and (created or version != collection.version):
            raise PreconditionFailed(f"The collection {name!r} is not at version {version}. Read it again.")
        new = {key: value for key, value in _checked(collection, changes).items() if value != getattr(collection, key)}
        if new:
            update_collection(tx, collection, **new, version=collection.version + (not created))
        if new.keys() & {*OPTIONS, "stored_k", "model"}:
            update_collection(tx, collection, changed=collection.seq)
        if new or created:
            # Metadata may name a person, and no erasure reaches the log.
            told = new | ({"metadata": sorted(changes["metadata"])} if "metadata" in new else {})
            audit(deps, tx, actor, "collection.create" if created else "collection.change", name, **told)
        return get_collection(tx, name), created


def unsaved_collection(name: str, changes: Document) -> Collection:
    """As `put_collection` would create it."""
    check_name(name)
    fresh = Collection(name, secrets.token_hex(8), secrets.token_hex(8), format=FORMAT)
    return replace(fresh, **_checked(fresh, changes)) if changes else fresh


def options_after(collection: Collection, changes: Document) -> Options:
    """Naming a method starts from its defaults, since another method's threshold and settings would not fit it."""
    kept = {} if changes.get("method") is not None else {name: getattr(collection, name) for name in OPTIONS}
    given = {name: changes[name] for name in OPTIONS if name in changes}
    chosen = {name: value for name, value in (kept | given).items() if value is not None}
    chosen["faiss_index"] = chosen_factory(changes.get("faiss_index", collection.faiss_index))  # it is no method's
    options = Options(**{"method": collection.method, **chosen}, model=collection.model)
    check_options(options, for_run=True)
    if options.faiss_index is not None:
        check_factory(options.faiss_index, collection.dimension)
    return replace(options, settings=typed_settings(options))


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidInput(
            f"{name!r:.140} cannot name a collection. Use 1 to 128 characters, with no slash, no control character "
            "and no space at either end."
        )


def check_model(collection: Collection, model: str | None, dimension: int | None) -> None:
    if model is not None and not storable(model):
        raise InvalidInput("A model's name has 1 to 512 characters, such as sface, dlib or arcface.")
    if not collection.rows:
        return
    if collection.model and model and not comparable(model, collection.model):
        raise Conflict(
            f"The collection {collection.name!r} holds faces from the model {collection.model!r}, which cannot be "
            f"compared with those from {model!r}. Use another collection."
        )
    if dimension not in (None, collection.dimension):
        raise Conflict(f"The collection {collection.name!r} holds embeddings of {collection.dimension} values.")


def _create(tx: Tx, name: str) -> bool:
    fresh = unsaved_collection(name, {})
    stored = store.core.create_collection(tx, name, as_properties(asdict(fresh)))
    if stored.erasing:
        raise Conflict(f"The collection {name!r} is being {'restored' if stored.restoring else 'erased'}. Try later.")
    return stored.uid == fresh.uid


def _checked(collection: Collection, changes: Document) -> Document:
    for name, value in changes.items():
        if name not in SETTINGS:
            raise InvalidInput(f"A collection has no setting called {name!r}. Choose from: {', '.join(SETTINGS)}.")
        if name in _RANGES and value is not None and not _RANGES[name][0] <= value <= _RANGES[name][1]:
            raise InvalidInput(f"{name} runs from {_RANGES[name][0]} to {_RANGES[name][1]}, but this is {value!r}.")
    check_model(collection, changes.get("model"), changes.get("dimension"))
    options = options_after(collection, changes)
    given = {name: value for name, value in changes.items() if value is not None or name == "retention_days"}
    if "metadata" in given:
        given["metadata"] = patched(collection.metadata, given["metadata"])
    return given | {name: getattr(options, name) for name in OPTIONS}
