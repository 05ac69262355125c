"""The methods by name. A new one takes a module and a line in METHODS, or another package's entry point.

Its module has a docstring whose first line sums it up, `K` (the default number of neighbours), a frozen `Settings`
and `cluster(graph, settings, progress)`. One that is only for comparing on a file also has `MAX_FACES`. In `Settings`,
a `threshold` with no default is estimated when the user gives none, and a `calibration` is filled in. If k
is worth tuning, `K_CHOICES` lists the values to try.

One that can be cut also has `cluster_in_parts(shop, graph, settings, earlier)`, whose `used` has the shape of the
workshop's lists and lies within clusters. It goes on from the `earlier` run's clusters, unless it has `STARTS_AFRESH`.
"""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, fields
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType
from typing import Any, cast, get_args, get_type_hints

from facegraph.errors import InvalidInput

ENTRY_POINTS = "facegraph.methods"


class PlugInFailed(InvalidInput):
    """Another package's method did not load, raised, or gave something other than labels."""


@dataclass(frozen=True)
class Hints:
    """What tuning knows of a collection, for a setting whose useful values depend on it."""

    match_distance: float  # Euclidean, at which a best match is as likely to be the same person as not
    people: int  # among the labelled faces


Choices = Sequence[float] | Callable[[Hints], Sequence[float]]


@dataclass(frozen=True)
class Knob:
    """A setting that --set can change."""

    name: str
    kind: type[float]  # or int, or bool
    required: bool
    default: float | None
    help: str
    low: float | None
    high: float | None
    choices: Choices

    @property
    def allowed(self) -> str:
        if self.kind is bool:
            return "true or false"
        noun = "a whole number" if self.kind is int else "a number"
        if self.high is None:
            return noun if self.low is None else f"{noun} of at least {self.low:,}"
        return f"{noun} of at most {self.high:,}" if self.low is None else f"{noun} from {self.low:,} to {self.high:,}"


@dataclass(frozen=True)
class Method:
    name: str

    @property
    def module(self) -> ModuleType:
        # Imported on first use, since some methods pull in large libraries.
        return importlib.import_module(f"facegraph.clustering.{self.name.replace('-', '_')}")

    @property
    def versions(self) -> dict[str, str]:
        """Of the package that it comes from, if that is another."""
        return {}

    @property
    def summary(self) -> str:
        return (self.module.__doc__ or "").partition("\n")[0]

    @property
    def k(self) -> int:
        return int(self.module.K)

    @property
    def k_choices(self) -> tuple[int, ...]:
        return getattr(self.module, "K_CHOICES", (self.k,))

    @property
    def max_faces(self) -> int | None:
        return getattr(self.module, "MAX_FACES", None)

    @property
    def for_runs(self) -> bool:
        return self.max_faces is None

    @property
    def in_parts(self) -> bool:
        return hasattr(self.module, "cluster_in_parts")

    @property
    def goes_on(self) -> bool:
        """Whether it can cluster again just what a change reaches."""
        return self.in_parts and not hasattr(self.module, "STARTS_AFRESH")

    @property
    def needs_threshold(self) -> bool:
        return any(item.name == "threshold" and item.default is MISSING for item in fields(self.module.Settings))

    @property
    def knobs(self) -> dict[str, Knob]:
        hints, knobs = get_type_hints(self.module.Settings), {}
        for item in fields(self.module.Settings):
            if "help" in item.metadata:
                kind = next(iter(get_args(hints[item.name])), hints[item.name])  # int for `int | None`
                default = None if item.default is MISSING else item.default
                knobs[item.name] = Knob(item.name, kind, item.default is MISSING, default, **item.metadata)
        return knobs

    def has_field(self, name: str) -> bool:
        return any(item.name == name for item in fields(self.module.Settings))

    def describe(self) -> dict[str, Any]:
        """What `facegraph methods` says of it, as JSON values."""
        return {
            "name": self.name,
            "summary": self.summary,
            "k": self.k,
            "threshold": "estimated unless given" if self.needs_threshold else "an optional floor",
            "max_faces": self.max_faces,
            "settings": [
                {key: getattr(knob, key) for key in ("name", "required", "default", "help", "allowed")}
                for knob in self.knobs.values()
            ],
        }


@dataclass(frozen=True)
class PlugIn(Method):
    entry: EntryPoint

    @property
    def module(self) -> ModuleType:
        return cast(ModuleType, importlib.import_module("facegraph.clustering.plugins").as_module(self.entry))

    @property
    def versions(self) -> dict[str, str]:
        return {self.entry.dist.name: self.entry.dist.version} if self.entry.dist else {}


METHODS = {
    name: Method(name)
    for name in (
        "auto",
        "chinese-whispers",
        "infomap",
        "rank-order",
        "facemap",
        "online",
        "average-linkage",
        "leiden",
        "components",
        "rank-order-exact",
        "k-means",
        "spectral",
    )
}


_plug_ins: dict[str, Method] = {}


def get_method(name: str) -> Method:
    if isinstance(name, str) and (found := METHODS.get(name) or _plug_ins.get(name) or _find_plug_ins().get(name)):
        return found
    names = ", ".join([*METHODS, *_plug_ins])
    raise InvalidInput(f"No clustering method is called {name!r}. Choose one of: {names}.")


def usable_methods(warn: Callable[[str], object] | None = None) -> list[Method]:
    """Ours, and the plug-ins that load. `warn` is told of each that does not."""
    found = list(METHODS.values())
    for method in _find_plug_ins().values():
        try:
            _ = method.module
            found.append(method)
        except PlugInFailed as error:
            if warn:
                warn(f"Warning: {error}")
    return found


def _find_plug_ins() -> dict[str, Method]:
    """Afresh, so that a server finds one that was installed after it started. None can take one of our names."""
    global _plug_ins
    importlib.invalidate_caches()
    entries = sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name)
    _plug_ins = {entry.name: PlugIn(entry.name, entry) for entry in entries if entry.name not in METHODS}
    return _plug_ins
