"""What a user chooses about a clustering, and the checks on it. None of this needs any faces."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import SupportsFloat

from facegraph.clustering.registry import METHODS, Knob, Method, get_method
from facegraph.errors import InvalidInput, TooLarge
from facegraph.limits import MAX_K
from facegraph.values import Json

LEAST_K = 50
"""Calibration and quality read this many neighbours, however few the method uses."""

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True)
class Options:
    method: str = "auto"
    threshold: float | None = None
    k: int | None = None
    settings: Mapping[str, Json] = field(default_factory=dict)
    model: str | None = None
    faiss_index: str | None = None  # which finds the neighbours, in place of our own search


def parse_settings(pairs: Iterable[str]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name.strip() and equals):
            raise InvalidInput(f"A setting is written NAME=VALUE, such as --set seed=2, but this is {pair!r}.")
        settings[name.strip()] = value.strip()
    return settings


def as_flags(options: Options) -> str:
    """The options as `facegraph cluster` and `facegraph run` take them."""
    flags = {
        "--method": options.method,
        "--threshold": options.threshold,
        "-k": options.k,
        "--index": options.faiss_index,
    }
    parts = [f"{flag} {value}" for flag, value in flags.items() if value is not None]
    parts += [
        f"--set {name}={json.dumps(value)}" for name, value in typed_settings(options).items() if value is not None
    ]
    return " ".join(parts)


def check_options(options: Options, *, for_run: bool = False) -> None:
    method = get_method(options.method)
    if for_run and not method.for_runs:
        others = ", ".join(name for name, other in METHODS.items() if other.for_runs)
        raise InvalidInput(
            f"{method.name} is only for comparing on a file, with `facegraph cluster`. A run can use: {others}."
        )
    threshold, k = options.threshold, options.k
    if threshold is not None and not (_is_number(threshold) and -1 <= threshold <= 1):
        raise InvalidInput(f"The threshold is a cosine similarity from -1 to 1, but this is {threshold!r}.")
    if k is not None and not (_is_number(k) and isinstance(k, Integral) and 1 <= k <= MAX_K):
        raise InvalidInput(f"k, the number of neighbours, is a whole number from 1 to {MAX_K:,}, but this is {k!r}.")
    if options.model is not None and not isinstance(options.model, str):
        raise InvalidInput(f"The model is a name such as dlib or arcface, but this is {options.model!r}.")
    given = typed_settings(options)
    for knob in method.knobs.values():
        if knob.required and knob.name not in given:
            raise InvalidInput(f"{method.name} needs --set {knob.name}=VALUE, which is {knob.allowed}.")


def check_size(options: Options, faces: int) -> None:
    """Refuse a quadratic method before any work is done."""
    limit = get_method(options.method).max_faces
    if limit is not None and faces > limit:
        raise TooLarge(
            f"{options.method} takes at most {limit:,} faces, since its cost grows with their square, and this is "
            f"{faces:,}. Use auto, rank-order or chinese-whispers, which take millions."
        )
    clusters = typed_settings(options).get("clusters") or 0
    if 0 < faces < clusters:
        raise InvalidInput(f"{faces:,} faces cannot make {clusters:,} clusters. Set clusters from 1 to {faces:,}.")


def method_k(options: Options) -> int:
    """How many neighbours the method reads."""
    return int(options.k or get_method(options.method).k)


def neighbour_count(options: Options) -> int:
    """How many neighbours to find, which may be more than the method reads."""
    return max(method_k(options), LEAST_K)


def typed_settings(options: Options) -> dict[str, float | None]:
    """The user's settings, each checked and turned into its own type."""
    method = get_method(options.method)
    if not isinstance(options.settings, Mapping):
        raise InvalidInput(f"The settings are names with values, but this is {options.settings!r}.")
    return {name: _typed(method, _knob(method, name), value) for name, value in options.settings.items()}


def all_settings(options: Options) -> dict[str, float | None]:
    """The user's, and the method's defaults for the rest."""
    return {name: knob.default for name, knob in get_method(options.method).knobs.items()} | typed_settings(options)


def _knob(method: Method, name: str) -> Knob:
    knobs = method.knobs
    if name not in knobs:
        allowed = f"Choose from: {', '.join(knobs)}." if knobs else "It has no settings."
        hint = f" The {name} is an option of its own." if name in ("threshold", "k", "model") else ""
        raise InvalidInput(f"{method.name} has no setting called {name!r}. {allowed}{hint}")
    return knobs[name]


def _typed(method: Method, knob: Knob, value: Json) -> float | None:
    if value is None and not knob.required:
        return knob.default
    typed = _BOOLEANS.get(str(value).lower()) if knob.kind is bool else _number(knob, value)
    if typed is None:
        raise InvalidInput(f"The setting {knob.name} of {method.name} is {knob.allowed}, but this is {value!r}.")
    return typed


def _number(knob: Knob, value: object) -> float | None:
    if not isinstance(value, str | bytes | SupportsFloat):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    if isinstance(value, bool) or not math.isfinite(number) or (knob.kind is int and not number.is_integer()):
        return None
    if (knob.low is not None and number < knob.low) or (knob.high is not None and number > knob.high):
        return None
    return knob.kind(number)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
