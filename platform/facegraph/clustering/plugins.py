"""Makes a method of a function that another package offers. docs/methods.md says how to write one."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING, field, make_dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint
from types import ModuleType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

from facegraph.clustering.base import Clustering, accepted, components, setting, within_clusters
from facegraph.clustering.options import LEAST_K
from facegraph.clustering.registry import PlugInFailed
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

_TAKEN = ("calibration", "model", "method", "index", "media", "neighbours", "vectors")


@cache
def as_module(entry: EntryPoint) -> ModuleType:
    """With what the registry asks of a method's module."""
    with _blamed(entry, "cannot be loaded"):
        function = entry.load()
        _, *parameters = inspect.signature(function).parameters.values()
        own = {one.name: one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}
        hints = get_type_hints(function, include_extras=True)
        settings = [_field(one, hints.get(name)) for name, one in own.items() if name != "k"]
        if "threshold" not in own:
            settings.append(("threshold", float, field(default=None)))
        module = ModuleType(entry.name, inspect.getdoc(function) or f"From {entry.value}.")
        vars(module).update(
            K=int(own["k"].default) if "k" in own else LEAST_K,
            Settings=make_dataclass("Settings", settings, frozen=True, kw_only=True),
            cluster=_guarded(entry, function, set(own)),
        )
    return module


def _field(parameter: inspect.Parameter, hint: Any) -> tuple[str, Any, Any]:
    name, default = parameter.name, MISSING if parameter.default is parameter.empty else parameter.default
    if name == "threshold":
        return name, float, field() if default is MISSING else field(default=None)
    kind, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint or type(default),)
    kind = next(iter(get_args(kind)), kind)
    if kind not in (int, float, bool) or name in _TAKEN:
        raise TypeError(f"its setting {name} must be an int, a float or a bool, and not called {', '.join(_TAKEN)}")
    text = next((note for note in notes if isinstance(note, str)), "")
    choices = next((tuple(note) for note in notes if isinstance(note, tuple | list)), ())
    return name, kind, setting(default, text, choices=choices)


def _guarded(entry: EntryPoint, function: Callable[..., Any], takes: set[str]) -> Callable[..., Clustering]:
    def cluster(graph: FaceGraph, settings: Any, progress: Progress = silent) -> Clustering:
        given = vars(settings) | {"k": graph.k}
        arguments = {name: given[name] for name in takes if given[name] is not None}
        views = {name: np.asarray(getattr(graph, name)).view() for name in ("vectors", "neighbours", "similarities")}
        for view in views.values():
            view.flags.writeable = False  # the same lists serve other methods, and the next run
        with _blamed(entry, "failed"):
            answer = np.asarray(function(replace(graph, **views), **arguments))  # type: ignore[arg-type]
        labels = _checked(entry, answer, graph.n)
        used = within_clusters(graph, labels, accepted(graph, settings.threshold))
        floored = settings.threshold is not None and "threshold" not in takes
        return Clustering(components(graph, used) if floored else labels, used)

    return cluster


def _checked(entry: EntryPoint, answer: Any, faces: int) -> Labels:
    if answer.shape != (faces,) or answer.dtype.kind not in "iu":
        raise PlugInFailed(
            f"The plug-in method {entry.name!r} gave {answer.dtype} values in the shape {answer.shape}. "
            f"It must give one whole number for each of the {faces:,} faces."
        )
    labels = np.unique(answer, return_inverse=True)[1]
    return np.where(answer < 0, faces + np.arange(faces), labels)  # each face that it calls noise is alone


@contextmanager
def _blamed(entry: EntryPoint, what: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:  # a script's sys.exit must not end the worker
        raise PlugInFailed(
            f"The plug-in method {entry.name!r} ({entry.value}) {what}: {type(error).__name__}: {error!s:.500}"
        ) from error
