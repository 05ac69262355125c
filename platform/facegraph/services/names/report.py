"""What an import of names has to say."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from facegraph.ingest.media.tags_text import printable
from facegraph.store.names import Seen

_LISTED = 10


@dataclass(frozen=True)
class NamesReport:
    people: int  # who gained faces now
    faces: int  # that got their names now
    contradictions: list[str]
    notes: list[str]


@dataclass
class Findings:
    """Faces of which the same is to be said share a sentence, so a renamed person costs one and not a thousand."""

    notes: list[str] = field(default_factory=list)
    _against: dict[str, list[Seen]] = field(default_factory=lambda: defaultdict(list))

    def contradict(self, statement: str, face: Seen) -> None:
        self._against[statement].append(face)

    def refuse(self, name: str, why: str, face: Seen) -> None:
        self.contradict(f"A face was not named “{name}”, as {why}", face)

    def report(self, people: int, faces: int) -> NamesReport:
        found = [f"{said}: {listed(sorted(map(_called, about)))}." for said, about in sorted(self._against.items())]
        return NamesReport(people, faces, list(map(printable, found)), list(map(printable, self.notes)))


def listed(items: Sequence[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else "")


def _called(face: Seen) -> str:
    return f"{face.id} in {face.uri}" if face.uri else face.id
