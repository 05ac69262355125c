"""The kinds of decision. All that depends on a decision's kind is in this table, so a new kind is a new row."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class Kind(StrEnum):
    SAME = auto()
    DIFFERENT = auto()
    MERGE = auto()
    SPLIT = auto()
    REJECT = auto()
    MOVE = auto()
    CONFIRM = auto()
    IGNORE = auto()


class Effect(Enum):
    TOGETHER = auto()  # both sides share an identity
    APART = auto()  # no face of one side shares an identity with one of the other
    ASIDE = auto()  # its faces are in no identity


@dataclass(frozen=True)
class Rule:
    """With no identities, the two sides are the faces named. With no faces, they are the identities' faces. Otherwise
    they are the faces named, and the rest of the identity named or, if there is none, of their own.
    """

    effect: Effect
    faces: int | None  # how many it takes; None for any number
    identities: tuple[int, ...]
    takes: str  # the same in words
    title: str
    done: str  # what a page says afterwards
    vouches: bool = False  # its first side has the confidence 1

    @property
    def takes_out(self) -> bool:
        """Whether its first side leaves an identity, and no longer stands for that one's name."""
        return self.faces != 0 and self.identities != (0,)

    @property
    def joins_people(self) -> bool:
        """Whether it lets differently named identities become one."""
        return self.effect is Effect.TOGETHER and 2 in (self.faces, *self.identities)


_MOVED = " That moved {moved}."
RULES = {
    Kind.SAME: Rule(Effect.TOGETHER, 2, (0,), "two faces", "Same person", "Marked as the same person." + _MOVED),
    Kind.DIFFERENT: Rule(
        Effect.APART, 2, (0,), "two faces", "Different people", "Marked as different people." + _MOVED
    ),
    Kind.MERGE: Rule(Effect.TOGETHER, 0, (2,), "two identities, the one to keep first", "Merged", "Merged." + _MOVED),
    Kind.SPLIT: Rule(
        Effect.APART, None, (0, 1), "the faces to split off, all of one identity", "Split", "Split off {faces}."
    ),
    Kind.REJECT: Rule(
        Effect.APART,
        1,
        (0, 1),
        "one face, and if you like the identity that it is not",
        "Rejected",
        "Rejected {faces}." + _MOVED,
    ),
    Kind.MOVE: Rule(
        Effect.TOGETHER, 1, (1,), "one face and the identity to move it to", "Moved", "Moved {faces}.", vouches=True
    ),
    Kind.CONFIRM: Rule(
        Effect.TOGETHER,
        0,
        (1,),
        "one identity",
        "Confirmed",
        "Confirmed. These faces will stay together.",
        vouches=True,
    ),
    Kind.IGNORE: Rule(Effect.ASIDE, 1, (0,), "one face", "Set aside", "Set aside {faces}."),
}

TOGETHER, APART, ASIDE = ([kind for kind in Kind if RULES[kind].effect is effect] for effect in Effect)
VOUCHING = [kind for kind in Kind if RULES[kind].vouches]
