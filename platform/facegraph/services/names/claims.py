"""Checks what the files say of faces against itself, before anything is written."""

import mimetypes
from collections import Counter, defaultdict
from collections.abc import Iterable

from facegraph.identities.known_names import person_key
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.services.names.report import Findings, listed
from facegraph.store.names import Seen
from facegraph.values import is_unicode

Claim = tuple[Seen, str]

# What programs and people write where they do not know. Taken for a name, it would make strangers one person.
_NOBODY = {"unknown", "unnamed", "unconfirmed", "ignored", "ffffffffffffffff", "-1", "?", "-", "n/a", "#n/a", "null"}


def is_somebody(name: str) -> bool:
    return bool(key := person_key(name)) and key not in _NOBODY


def agreed_names(claims: Iterable[Claim], around: Iterable[Seen], findings: Findings) -> dict[int, Claim]:
    """By row, with one spelling for each person. `around` has the other faces of the same photos."""
    spellings: dict[str, str] = {}
    names: dict[int, dict[str, Seen]] = defaultdict(dict)
    nobody: Counter[str] = Counter()
    for face, name in claims:
        name = " ".join(name.split())
        if len(name) > MAX_NAME_LENGTH or not is_unicode(name):
            findings.refuse(f"{name[:40]}…", f"a name is valid text of up to {MAX_NAME_LENGTH} characters", face)
        elif is_somebody(name):
            names[face.row][spellings.setdefault(person_key(name), name)] = face
        elif name:
            nobody[name] += 1
    if nobody:
        findings.notes.append(f"These were taken to name nobody: {listed([f'“{name}”' for name in sorted(nobody)])}.")

    agreed = {}
    for row, given in names.items():
        (name, face), *others = given.items()
        if others:
            both = " and ".join(f"“{one}”" for one in sorted(given))
            findings.contradict(f"A face has the names {both}, and was given none of them", face)
        else:
            agreed[row] = face, name
    return _once_a_photo(agreed, around, findings)


def _once_a_photo(agreed: dict[int, Claim], around: Iterable[Seen], findings: Findings) -> dict[int, Claim]:
    named = {face.row: (face, face.name) for face in around if face.name and face.anchored} | agreed
    together = defaultdict(list)
    for face, name in named.values():
        if face.media and (face.moment is not None or not _is_video(face)):
            together[face.media, face.moment, person_key(name)].append(face)
    twice = {face.row for faces in together.values() if len(faces) > 1 for face in faces if not _has(face, named)}
    for face, name in (agreed[row] for row in twice.intersection(agreed)):
        findings.refuse(name, "that name is twice in one photo", face)
    return {row: claim for row, claim in agreed.items() if row not in twice}


def _has(face: Seen, named: dict[int, Claim]) -> bool:
    """Whether it has that name already, so that there is nothing to refuse."""
    return face.anchored and person_key(face.name or "") == person_key(named[face.row][1])


def _is_video(face: Seen) -> bool:
    """A table may name a video as a face's media, and not say where in it."""
    return face.kind == "video" or (not face.kind and str(mimetypes.guess_type(face.uri or "")[0]).startswith("video"))
