"""Face clustering on Neo4j, with identities and corrections that last."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facegraph.errors import FacegraphError

if TYPE_CHECKING:
    from facegraph.client import Client
    from facegraph.estimator import FaceClusterer
    from facegraph.services.offline_api import Result, cluster, evaluate, repeat

    __version__: str

__all__ = ["Client", "FaceClusterer", "FacegraphError", "Result", "cluster", "evaluate", "repeat"]

_MODULES = {"Client": "client", "FaceClusterer": "estimator"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that commands which need neither numpy nor numba start quickly.
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'services.offline_api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
