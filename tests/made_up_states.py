"""Small states for the tests of `identities`, spelled with a character for each face and "." for none."""

import numpy as np

from facegraph.identities.decisions import Decision, in_the_way
from facegraph.identities.kinds import Kind
from facegraph.identities.lineage import Status
from facegraph.identities.state import Known, State
from facegraph.vectors import unit_rows


def ids(text):
    return [None if letter == "." else letter for letter in text]


def labels(text):
    return np.array([-1 if digit == "." else int(digit) for digit in text], np.int64)


def state_of(identity, *decisions, anchor=None, former=None, cluster=None, rows=None, **known):
    """Identities are active, unnamed and born in alphabetical order, unless `known` gives a name or a Known."""
    nothing = "." * len(identity)
    usual = {id_: Known(Status.ACTIVE, ord(id_)) for id_ in identity if id_ != "."}
    given = {
        id_: Known(Status.ACTIVE, ord(id_), what) if isinstance(what, str) else what for id_, what in known.items()
    }
    return State(
        rows=np.arange(len(identity)) if rows is None else np.array(rows, np.int64),
        identity=ids(identity),
        cluster=ids(cluster or nothing),
        anchor=ids(anchor or nothing),
        former=[id_ and [id_] for id_ in ids(former or nothing)],
        known=usual | given,
        decisions=decisions,
    )


def decision(kind, first, second=(), about=""):
    return Decision(f"{kind} {list(first)} {list(second)}", Kind(kind), (list(first), list(second)), list(about))


def along_an_arc(*degrees):
    """Faces that are the more alike the closer their angles are."""
    return unit_rows(np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]))


def spelled(keys):
    """The groups, numbered in order of first appearance."""
    numbers = {}
    return "".join("." if key in (None, -1) else str(numbers.setdefault(key, len(numbers))) for key in keys)


def random_case(seed, *, decisions=0, faces=24):
    """A state with up to so many decisions that can all hold, a method's labels for its faces, and their vectors."""
    rng = np.random.default_rng(seed)
    identity, made = "".join(rng.choice(list("abcde"), faces)), []
    for _ in range(decisions):
        kind = str(rng.choice(list(Kind)))
        sizes = {"same": (1, 1), "different": (1, 1), "reject": (1, 3), "move": (1, 3), "confirm": (3, 0)}
        first, second = (sizes | {"ignore": (1, 0)}).get(kind, (2, 3))
        drawn = rng.choice(faces, first + second, replace=False).tolist()
        new = decision(kind, drawn[:first], drawn[first:], about=identity[drawn[-1]])
        if not in_the_way(made, new):
            made.append(new)
    return state_of(identity, *made), rng.integers(0, 5, faces), unit_rows(rng.standard_normal((faces, 8)))
