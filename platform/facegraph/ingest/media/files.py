"""Finds photos and video on disk."""

import errno
import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.sightings import VIDEO_SUFFIXES

_PHOTO = "avif|bmp|gif|heic|heif|hif|jfif|jpe|jpeg|jpg|mpo|pgm|png|pnm|ppm|tif|tiff|webp"
_RAW = "3fr|arw|cr2|cr3|crw|dcr|dng|erf|iiq|kdc|mef|mos|mrw|nef|nrw|orf|pef|raf|rw2|rwl|sr2|srf|srw"
_SUFFIX = re.compile(rf"\.({_PHOTO}|{_RAW}|{VIDEO_SUFFIXES})", re.IGNORECASE)
_RAW_SUFFIX = re.compile(rf"\.({_RAW})", re.IGNORECASE)
_DEVELOPED = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
# Thumbnails, bins and snapshots, each of which would bring a photo in a second time, or a deleted one back.
_HOUSEKEEPING = (
    ".*",
    *("@eaDir", "@tmp", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "@Transcode"),  # Synology, QNAP
    *("$RECYCLE.BIN", "RECYCLER", "System Volume Information", "lost+found", "__MACOSX", "Network Trash Folder"),
    *("*.lrdata", "*.lrcat-data", "CaptureOne", "iPod Photo Cache"),
    *("*.photoslibrary/resources", "*.photoslibrary/private", "*.photoslibrary/scopes"),
    *("*.photolibrary/Previews", "*.photolibrary/Thumbnails", "*.aplibrary/Previews", "*.aplibrary/Thumbnails"),
)
_NAMED = 20


@dataclass(frozen=True)
class Listing:
    paths: list[Path]  # in the order of their names
    skipped: list[str] = field(default_factory=list)  # each folder that cannot be read, with the reason
    notes: list[str] = field(default_factory=list)


def is_media(path: Path | str) -> bool:
    """Whether `path` is a folder, or has the suffix of a photo or video."""
    path = Path(path)
    return path.is_dir() or bool(_SUFFIX.fullmatch(path.suffix))


def list_media(source: Path, exclude: Sequence[str] = ()) -> Listing:
    """The file itself, or what may be photos and videos under a folder. Recovered files often have no suffix."""
    if not source.is_dir():
        return Listing([source])
    skipped: list[str] = []
    kept_by_programs: Counter[str] = Counter()
    excluded: list[Path] = []

    def note(error: OSError) -> None:
        skipped.append(unreadable(path_text(Path(error.filename)), error))

    def allowed(path: Path) -> bool:
        if exclude and _matches(path.relative_to(source), exclude):
            excluded.append(path)
            return False
        return True

    def entered(folder: Path) -> bool:
        if _matches(Path(folder.parent.name, folder.name), _HOUSEKEEPING):
            kept_by_programs[path_text(Path(folder.name))] += 1
            return False
        return allowed(folder)

    files = list(filter(allowed, _files_under(source, entered, note)))
    developed = {path.with_suffix("") for path in files if path.suffix.lower() in _DEVELOPED}
    paths: list[Path] = []
    twins: list[Path] = []
    others: list[Path] = []
    for path in files:
        if _RAW_SUFFIX.fullmatch(path.suffix) and path.with_suffix("") in developed:
            twins.append(path)
        elif not path.suffix or _SUFFIX.fullmatch(path.suffix):
            paths.append(path)
        elif path.suffix.lower() != ".xmp":
            others.append(path)

    reasons = {"they are excluded": excluded, "a JPEG or HEIC of the same name is read": twins}
    reasons["the suffix is not a photo's or a video's"] = others
    passed = {why: [path_text(path.relative_to(source)) for path in some] for why, some in reasons.items()}
    passed["they are hidden folders, or a program's own"] = [
        name if count == 1 else f"{name} ({count:,} folders)" for name, count in kept_by_programs.most_common()
    ]
    notes = [f"Passed over, as {why}: {some_of(names)}." for why, names in passed.items() if names]
    if not paths:
        remedy = "Name a folder that does, or a file of embeddings."
        raise InvalidInput("\n".join([f"{path_text(source)} holds no photo or video. {remedy}", *skipped, *notes]))
    return Listing(paths, skipped, notes)


def _files_under(folder: Path, entered: Callable[[Path], bool], on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Hidden files are passed over, as they hold thumbnails and the like. Links to folders are not followed."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = [name for name in sorted(folders) if entered(Path(parent, name))]
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _matches(path: Path, globs: Sequence[str]) -> bool:
    """A glob with no slash is for the name, and any other for the path or its end. Letter case is ignored."""
    name, whole = path.name.lower(), f"/{path.as_posix().lower()}"
    return any(
        fnmatchcase(whole, f"*/{glob}") if "/" in glob else fnmatchcase(name, glob)
        for glob in (glob.lower().removeprefix("./").removeprefix("**/").strip("/") for glob in globs)
    )


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)


def unreadable(name: str, error: OSError) -> str:
    return f"{name}: It cannot be read: {error.strerror}. Check its path and permissions."


def none_readable(skipped: list[str]) -> InvalidInput:
    more = [f"... and {len(skipped) - _NAMED:,} more."] * (len(skipped) > _NAMED)
    return InvalidInput("\n".join([*["No file can be read."] * (len(skipped) > 1), *skipped[:_NAMED], *more]))


def path_text(path: Path) -> str:
    """A name that is not UTF-8 could be neither printed nor stored as it is."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def path_of(text: str) -> Path:
    """The path that `path_text` made this of."""
    if "\\x" not in text or os.path.lexists(text):
        return Path(text)
    return Path(os.fsdecode(re.sub(rb"\\x([89a-f][0-9a-f])", lambda byte: bytes([int(byte[1], 16)]), text.encode())))


def is_gone(uri: str) -> bool:
    """Only where that is certain: not of a file in a folder that cannot be read, and not of an upload's name."""
    try:
        if Path(uri).is_absolute():
            path_of(uri).lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def stamp_of(path: Path) -> str:
    """It changes with the content. A program may keep the time of modification, but cannot keep that of change."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def file_sha256(path: Path | str) -> str:
    if Path(path).exists() and not Path(path).is_file():  # opening a pipe would wait for ever
        raise OSError(errno.EINVAL, "it is not a regular file", str(path))
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
