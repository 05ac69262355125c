"""What an import of photos and video did. The reports of its batches add up."""

from collections import Counter
from dataclasses import dataclass, field, replace

from facegraph.values import Document

CHANGES = ("new", "changed", "moved", "missing")


@dataclass
class MediaReport:
    faces: Counter[str] = field(default_factory=Counter)  # added, unchanged and erased
    media: dict[str, int] = field(default_factory=dict)  # the number of faces found, by each file's id
    files: dict[str, list[str]] = field(default_factory=lambda: {change: [] for change in CHANGES})
    analysed: int = 0  # the others were known already
    copies: int = 0
    erased: int = 0  # files
    faceless: list[str] = field(default_factory=list)  # of those analysed
    skipped: list[str] = field(default_factory=list)  # each file left out, with its reason
    notes: list[str] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        faces = {state: self.faces[state] for state in ("added", "unchanged", "erased")}
        return {**faces, "invalid": len(self.skipped), "files": len(self.media), "analysed": self.analysed}

    def add(self, other: "MediaReport") -> None:
        self.faces.update(other.faces)
        self.media |= other.media
        for change in CHANGES:
            self.files[change] += other.files[change]
        self.analysed += other.analysed
        self.copies += other.copies
        self.erased += other.erased
        self.faceless += other.faceless
        self.skipped += other.skipped
        self.notes += other.notes

    def totals(self) -> list[str]:
        counts = {
            "Copies of another file, read once": self.copies,
            "Files without a face": sum(not faces for faces in self.media.values()),
        }
        return [f"{what}: {count:,}." for what, count in counts.items() if count]

    def to_document(self) -> Document:
        return vars(self)

    @classmethod
    def of(cls, document: Document) -> "MediaReport":
        return replace(cls(**document), faces=Counter(document["faces"]))
