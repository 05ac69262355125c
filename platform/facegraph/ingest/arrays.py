"""Reads embeddings from NumPy's files and from raw floats."""

import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facegraph.errors import InvalidInput
from facegraph.ingest.cells import identifier, json_value
from facegraph.ingest.draft import Draft
from facegraph.ingest.layout import EMBEDDING_NAMES, ID_NAMES
from facegraph.ingest.table import find_column, open_text
from facegraph.limits import MAX_DIMENSION, MIN_DIMENSION
from facegraph.vectors import as_matrix

_SAMPLE_BYTES = 2**20


def pickle_refusal(path: Path) -> InvalidInput:
    name, out = str(path), f"{path.stem}-plain"
    match path.suffix.lower():
        case ".npz":
            line = f"np.savez({out!r}, **{{k: v.tolist() for k, v in np.load({name!r}, allow_pickle=True).items()}})"
        case ".pt" | ".pth":
            line = f"import torch; np.save({out!r}, torch.load({name!r}).detach().cpu().numpy())"
        case ".npy":
            line = f"np.save({out!r}, np.load({name!r}, allow_pickle=True).tolist())"
        case _:
            line = (
                f"import json, pandas; data = pandas.read_pickle({name!r}); json.dump(data.to_dict('records') if "
                f"hasattr(data, 'columns') else data, open({out + '.json'!r}, 'w'), "
                "default=lambda v: np.array(v).tolist())"
            )
    return InvalidInput(
        f"{path} is or holds a pickle, which is refused because loading one can run any code. If you trust the file, "
        f'convert it with this line, and use the file that it writes:\npython -c "import numpy as np; {line}"'
    )


def load_array(path: Path) -> NDArray[np.generic]:
    with numpy_errors(path):
        array = np.load(path, mmap_mode="r")
    if not isinstance(array, np.ndarray):
        raise InvalidInput(f"{path} is an archive of arrays. Give it the suffix .npz.")
    return array


def read_npy(path: Path) -> Draft:
    return Draft(_matrix(path, load_array(path)))


def read_npz(path: Path) -> Draft:
    with numpy_errors(path), np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as archive:
        arrays = {name: np.asarray(archive[name]) for name in archive}
    names = list(arrays)
    place = 0 if len(names) == 1 else find_column(names, EMBEDDING_NAMES)
    if place is None:
        raise InvalidInput(f"{path} has no array called `embeddings`, only: {', '.join(names)}. Save one by that name.")
    matrix = _matrix(path, arrays.pop(names[place]))
    notes = [f"Embeddings come from the array {names[place]!r}."]
    ids = None
    if (place := find_column(names, ID_NAMES)) is not None and names[place] in arrays:
        ids = array_values(path, arrays.pop(names[place]))
        if len(ids) != len(matrix):
            raise InvalidInput(f"{path} has {len(ids):,} ids for {len(matrix):,} embeddings. Give one id for each.")
    columns = {name: array for name, array in arrays.items() if array.shape[:1] == (len(matrix),) and array.ndim <= 2}
    notes += [
        f"The array {name!r} is passed over: it is not a value for each face." for name in arrays if name not in columns
    ]
    with numpy_errors(path):
        rows = zip(*columns.values(), strict=True)
        metadata = [dict(zip(columns, map(json_value, row), strict=True)) for row in rows]
    return Draft(matrix, ids=ids, metadata=metadata or None, notes=notes)


def read_bin(path: Path, dimension: int | None, dtype: str | None) -> Draft:
    """Little-endian numbers, with labels in a .meta file beside it or, as the MS1M benchmark has it, in ../labels."""
    if dtype is None:
        _require_float32(path)
    number, size = np.dtype(dtype or "float32").newbyteorder("<"), path.stat().st_size
    places = (path.with_suffix(".meta"), path.absolute().parent.parent / "labels" / f"{path.stem}.meta")
    meta = next((place for place in places if place.is_file()), None)
    labels = None
    if meta:
        with open_text(meta) as file:
            labels = [line.strip() for line in file if line.strip()]
    if dimension is None:
        fits = f" The labels in {meta} suggest {size // number.itemsize // len(labels)}." if labels else ""
        raise InvalidInput(f"{path} holds bare numbers. Say with --dimension how many belong to each face.{fits}")
    if not MIN_DIMENSION <= dimension <= MAX_DIMENSION:
        raise InvalidInput(f"The dimension is from {MIN_DIMENSION} to {MAX_DIMENSION:,}, but this is {dimension}.")
    count, rest = divmod(size, number.itemsize * dimension)
    if rest or not count:
        raise InvalidInput(
            f"The {size:,} bytes of {path} are not whole rows of {dimension} {number.name} values. "
            "Check --dimension and --dtype, and that the file is complete."
        )
    if labels is not None and len(labels) != count:
        raise InvalidInput(
            f"With {dimension} values a face, {path} holds {count:,} faces, but {meta} has {len(labels):,} labels. "
            "Check --dimension, and that the two files belong together."
        )
    return Draft(
        np.memmap(path, number, "r", shape=(count, dimension)),
        metadata=[{"label": label} for label in labels] if labels else None,
        notes=[f"Labels come from {meta}."] if meta else [],
    )


def _require_float32(path: Path) -> None:
    start = np.fromfile(path, np.uint8, _SAMPLE_BYTES)

    def fits(dtype: str) -> bool:
        """Read as another type, an embedding's values span far more orders of size, or every other one is zero."""
        number = np.dtype(dtype).newbyteorder("<")
        values = np.frombuffer(start, number, len(start) // number.itemsize)
        with np.errstate(invalid="ignore"):
            sizes = np.log2(np.abs(values[np.isfinite(values) & (values != 0)]), dtype=np.float64)
            return not len(sizes) or bool(values[::2].any() and np.ptp(np.quantile(sizes, [0.1, 0.9])) < 14)

    if not fits("float32"):
        likely = next((dtype for dtype in ("float64", "float16") if fits(dtype)), None)
        remedy = f"They look like {likely}: give --dtype {likely}." if likely else "Name their type with --dtype."
        raise InvalidInput(f"The numbers in {path} do not look like those of embeddings in float32. {remedy}")


def array_values(path: Path, array: NDArray[np.generic]) -> list[str]:
    """Ids or labels."""
    if array.shape not in ((array.size,), (array.size, 1)):
        raise InvalidInput(f"The ids or labels in {path} have the shape {array.shape}. Give one for each face.")
    try:
        return [identifier(value.decode() if isinstance(value, bytes) else value) for value in array.ravel().tolist()]
    except ValueError as error:
        raise InvalidInput(f"{path}: {error}. Save them as text or whole numbers.") from error


def _matrix(path: Path, array: NDArray[np.generic]) -> NDArray[np.number]:
    if array.ndim == 3 and array.shape[1] == 1:  # stacked batches of one
        array = array[:, 0]
    try:
        return as_matrix(array)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from error


@contextmanager
def numpy_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        ValueError,
        EOFError,
        SyntaxError,
        tokenize.TokenError,
        zipfile.BadZipFile,
        zlib.error,
        MemoryError,
    ) as error:
        # NumPy takes any file that is not its own for a pickle.
        if "object" in str(error).lower() and "pickled" not in str(error):
            raise pickle_refusal(path) from error
        cause = "it does not start like one" if "pickle" in str(error) else str(error)
        raise InvalidInput(f"{path} is not a whole NumPy file ({cause}). Copy or save it again.") from error
