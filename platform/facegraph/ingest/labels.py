"""Reads the ids for an array's rows, true labels, and the clustering to score against them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.ingest.columns import Columns, read_columns, read_list, wrong_count
from facegraph.ingest.exported import undefuse
from facegraph.ingest.layout import ID_NAMES
from facegraph.ingest.table import shown
from facegraph.vectors import Labels

LABEL_NAMES = ("label", "labels", "true_label", "truth", "identity", "person", "person_id", "subject", "identity_id")

_UNKNOWN = frozenset(["", "-1", "−1", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "unknown", "?", "-", "\\n"])
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_WHOLE_AS_FLOAT = re.compile(r"-?\d+[.,]0+|-?\d\.\d{18}e\+\d\d")  # as pandas and numpy.savetxt write whole numbers


def read_ids(path: Path, count: int) -> list[str]:
    """One id a line, or the id column of a table."""
    columns = read_columns(path, ID_NAMES)
    if columns and columns.has_header:
        name = columns.find(ID_NAMES)
        if name is None:
            raise InvalidInput(f"{path} has no column `id`, only {shown(list(columns.values))}. Rename one.")
        ids = columns.text(name)
    else:
        ids = [line for line in read_list(path, ID_NAMES) if line]
        if columns and all(re.search("[\t,;]", line) for line in ids):
            raise InvalidInput(
                f"{path} seems to have several columns, as in {shown(ids[0])}. Add a header that calls one `id`."
            )
    if len(ids) != count:
        raise wrong_count(path, ids, count, "id")
    return ids


def read_truth(path: Path | str, face_ids: Sequence[str]) -> Labels:
    """A number from 0 for each face's true identity, or -1 where it is not known."""
    path = Path(path)
    labels, _ = _read_labels(path, face_ids)
    return _numbered(path, [label or "" for label in labels])


def read_given_labels(path: Path, face_ids: Sequence[str]) -> tuple[Labels, list[str]]:
    """Another program's answer, and what to warn of. Its noise is alone, and a face that it does not mention is -1."""
    return _as_given(path, *_read_labels(path, face_ids))


def take_given_labels(labels: Mapping[str, object], face_ids: Sequence[str]) -> tuple[Labels, list[str]]:
    """The same for labels by face id."""
    texts = ["" if label is None else str(label) for label in labels.values()]
    return _as_given("`labels`", *_by_id("`labels`", list(labels), texts, face_ids))


def _as_given(source: Path | str, labels: Sequence[str | None], strays: list[str]) -> tuple[Labels, list[str]]:
    numbers, absent = _numbered(source, [label or "" for label in labels]), np.array([one is None for one in labels])
    noise = (numbers < 0) & ~absent
    if numbers.max() < 0 or (not absent.any() and np.bincount(numbers[~noise]).max() == 1 < len(numbers)):
        raise InvalidInput(f"{source} would leave every face alone. Check that it has a column of labels.")
    numbers[noise] = numbers.max() + 1 + np.arange(noise.sum())
    warnings = [f"{len(strays):,} ids among the labels are no face's, and were passed over."] * bool(strays)
    if absent.any():
        warnings.append(f"{absent.sum():,} faces have no label given. Each stays with most of its identity, if any.")
    return numbers, warnings


def _read_labels(path: Path, face_ids: Sequence[str]) -> tuple[Sequence[str | None], list[str]]:
    """Each face's label, or None if a table lacks it, and the table's ids that are no face's."""
    columns = read_columns(path, ID_NAMES + LABEL_NAMES)
    if columns and columns.has_header:
        id_name = columns.find(ID_NAMES)
        labels = columns.text(_label_column(columns, id_name))
        if id_name is not None:
            return _by_id(path, columns.text(id_name), labels, face_ids)
    elif columns and _are_pairs(columns, face_ids):
        return _by_id(path, columns.text("1"), columns.text("2"), face_ids)
    else:
        labels = read_list(path, LABEL_NAMES)
        _refuse_unnamed_table(path, labels, face_ids)
    return _in_order(path, labels, len(face_ids)), []


def read_clustering(path: Path | str) -> tuple[list[str], list[str], dict[str, list[str]]]:
    """The face ids, identity ids ("" for a face in none) and other columns of a clustering's output."""
    path = Path(path)
    columns = read_columns(path, ("face_id", "identity_id"))
    face, identity = (columns.find(["face_id"]), columns.find(["identity_id"])) if columns else (None, None)
    if columns is None or face is None or identity is None:
        raise InvalidInput(
            f"{path} lacks the columns face_id and identity_id. Give what `facegraph cluster` or `export` wrote."
        )
    face_ids = columns.text(face)
    if "" in face_ids:
        raise InvalidInput(f"{path} has a row with no face_id. Give it one, or remove it.")
    repeated, times = Counter(face_ids).most_common(1)[0]
    if times > 1:
        raise InvalidInput(f"{path} has the face {shown(repeated)} {times} times. Give each face one row.")
    others = {
        name.strip(): ["" if value is None else undefuse(str(value)) for value in values]
        for name, values in columns.values.items()
        if name.strip() and name not in (face, identity, "embedding")
    }
    return face_ids, [name.strip() for name in columns.text(identity)], others


def _label_column(columns: Columns, id_name: str | None) -> str:
    others = [name for name in columns.values if name.strip() and name != id_name]
    name = columns.find(LABEL_NAMES) or (others[0] if len(others) == 1 else None)
    if name is None:
        raise InvalidInput(f"{columns.path} has no column `label`, only {shown(list(columns.values))}. Rename one.")
    return name


def _are_pairs(columns: Columns, face_ids: Sequence[str]) -> bool:
    """Two columns without a header, of which the first holds ids. "Smith, John" on every line does not."""
    first = columns.text("1")
    return len(columns.values) == 2 and len(set(first) & set(face_ids)) > len(first) / 2


def _refuse_unnamed_table(path: Path, lines: list[str], face_ids: Sequence[str]) -> None:
    """Read as labels, a table's lines would make each face a person of its own."""
    filled, ids = [line for line in lines if line], set(face_ids)
    if len(set(filled)) == len(filled) > 1 and all(
        re.search("[\t,;|]", line) or (" " in line and line.split()[0] in ids) for line in filled
    ):
        raise InvalidInput(
            f"{path} seems to have several columns, as in {shown(filled[0])}. "
            "Part them by commas, and add a header that calls them `id` and `label`."
        )


def _in_order(path: Path, labels: list[str], count: int) -> list[str]:
    """A blank line is an unknown face, unless there is a label for every face without it."""
    filled = [label for label in labels if label]
    if len(filled) == count:
        return filled
    # With lines to spare, a blank at the top may be a face, or a gap.
    if len(labels) < count or any(labels[count:]) or (len(labels) > count and not labels[0]):
        raise wrong_count(path, labels, count, "label")
    return labels[:count]


def _by_id(
    path: Path | str, ids: list[str], labels: list[str], face_ids: Sequence[str]
) -> tuple[list[str | None], list[str]]:
    known: dict[str, str] = {}
    # macOS spells an accented letter in a file's name as two characters.
    ids, face_ids = ([unicodedata.normalize("NFC", face_id) for face_id in side] for side in (ids, face_ids))
    for face_id, label in zip(ids, labels, strict=True):
        if not face_id:
            raise InvalidInput(f"{path} has the label {shown(label)} in a row with no id. Give it one, or remove it.")
        if known.setdefault(face_id, label) != label:
            raise InvalidInput(
                f"{path} gives the face {shown(face_id)} two labels, {shown(known[face_id])} and {shown(label)}. "
                "Keep one."
            )
    missing = {_loosely(face_id): face_id for face_id in face_ids if face_id not in known}
    for stray in (strays := sorted(known.keys() - set(face_ids))):
        if _loosely(stray) in missing:
            raise InvalidInput(
                f"{path} has the id {shown(stray)} where the faces have {shown(missing[_loosely(stray)])}. "
                "Spell ids the same way in both, and format them as text in a spreadsheet."
            )
    if known.keys().isdisjoint(face_ids):
        raise InvalidInput(
            f"No id in {path} is a face's: it has ids like {shown(ids[0])}, and the faces are "
            f"{shown(list(face_ids[:3]))}. Check that the files belong together."
        )
    return [known.get(face_id) for face_id in face_ids], strays


def _loosely(face_id: str) -> str:
    """What is left of an id that has been through a spreadsheet or a web page."""
    return "".join(unicodedata.normalize("NFKC", _without_fraction(face_id)).split()).casefold().lstrip("0")


def _without_fraction(text: str) -> str:
    return str(int(float(text.replace(",", ".")))) if len(text) < 30 and _WHOLE_AS_FLOAT.fullmatch(text) else text


def _numbered(path: Path | str, labels: list[str]) -> Labels:
    spellings: dict[str, str] = {}
    numbers: dict[str, int] = {}
    number_of = {}
    for label in dict.fromkeys(labels):
        name = " ".join(_without_fraction(label).split())
        name = unicodedata.normalize("NFC", name)
        key = unicodedata.normalize("NFKC", name).casefold()
        if _SPREADSHEET_ERROR.fullmatch(name):
            raise InvalidInput(f"{path} has the spreadsheet error {name} as a label. Correct it, or leave it empty.")
        if key in _UNKNOWN:
            number_of[label] = -1
            continue
        if spellings.setdefault(key, name) != name:
            raise InvalidInput(
                f"{path} has the labels {shown(spellings[key])} and {shown(name)}, which differ only in case or "
                "encoding. Spell them alike if they are one person, and more differently if not."
            )
        number_of[label] = numbers.setdefault(key, len(numbers))
    return np.array([number_of[label] for label in labels], np.int64)
