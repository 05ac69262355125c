"""Which options a run will use, since those that a person last chose stay in force."""

from facegraph.clustering.options import Options, all_settings, as_flags, method_k
from facegraph.services.core import options_after
from facegraph.store import Collection
from facegraph.values import Document

_AUTOMATIC = {"method": "auto", "faiss_index": "none"}


def stated(changes: Document, automatic: bool) -> Document:
    """The options that were given. With `automatic`, nothing of an earlier choice is kept."""
    return (_AUTOMATIC if automatic else {}) | {key: value for key, value in changes.items() if value is not None}


def coming_options(collection: Collection, changes: Document | None = None, *, automatic: bool = False) -> Document:
    """What a run with these changes would use. `kept` has the part of that which an earlier choice set."""
    given = stated(changes or {}, automatic)
    options, plain = options_after(collection, given), Options()
    inherited = ("faiss_index",) if "method" in given else collection.options
    kept = {
        name: value
        for name in inherited
        if name not in given and (value := getattr(options, name)) != getattr(plain, name)
    }
    return {
        "method": options.method,
        "threshold": options.threshold,
        "k": method_k(options),
        "settings": all_settings(options),
        "faiss_index": options.faiss_index,
        "automatic": options == Options(model=options.model),
        "kept": kept,
        "flags": as_flags(options),
    }
