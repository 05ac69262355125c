"""Face clustering on Neo4j, with identities and corrections that last."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facegraph.errors import FacegraphError

if TYPE_CHECKING:
    from facegraph.services.offline_api import Result, cluster, evaluate

__all__ = ["FacegraphError", "Result", "cluster", "evaluate"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that commands which need neither numpy nor numba start quickly.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("facegraph.services.offline_api"), name)


def __dir__() -> list[str]:
    return __all__
