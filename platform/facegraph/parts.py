"""Work that is cut into parts, each of which reads mapped bundles, gives one bundle, and can be repeated.

A coordinator is a plain function of a `Workshop`. It may be stopped at any `each` and called again from its start, so
all that is slow in it belongs inside `once` or `each`. How it cuts the work depends on the data and on `part_faces`,
and never on who does the parts.
"""

import mmap
import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from facegraph.errors import OutOfSpace
from facegraph.progress import Progress, silent
from facegraph.values import Json
from facegraph.vectors import Vectors, read_only

Array = NDArray[Any]
Made = Mapping[str, Array]
Work = Callable[..., Made]
"""A module-level function of the workshop, the part's number, and the stage's parameters by name."""

PART_FACES = 250_000

_HELD_BYTES_A_FACE = 2000  # of a part's size; a local workshop keeps what is beyond that in files
_LEAST_FILE_BYTES = 1 << 16
_BLOCK_VALUES = 1 << 22


class Bundle(dict[str, Array]):
    """Arrays by name, and JSON documents beside them."""

    def __init__(self, arrays: Made | None = None, /, **documents: Any) -> None:
        super().__init__(arrays or {})
        self.documents: Mapping[str, Any] = documents


def part_count(count: int, size: int) -> int:
    """Enough parts of at most `size`, rounded up so that two or four workers end together."""
    parts = max(-(-count // size), 1)
    return parts if parts <= 2 else min(parts + -parts % 4, count)


def span(count: int, parts: int, part: int) -> slice:
    """One of `parts` even stretches of range(count)."""
    return slice(count * part // parts, count * (part + 1) // parts)


def blocks(count: int, width: int = 1) -> list[slice]:
    """Stretches of rows of `width` values that are small enough to copy."""
    return [slice(*ends) for ends in pairwise([*range(0, count, max(_BLOCK_VALUES // max(width, 1), 1)), count])]


def frozen(array: Array) -> Array:
    """A read-only view, as kept arrays are, so that numba compiles a function once for both."""
    view = array.view()
    view.flags.writeable = False
    return view


class Workshop(ABC):
    """Where one piece of work keeps its bundles, and who does its parts. A name has no slash and no dot."""

    part_faces: int
    progress: Progress

    @property
    @abstractmethod
    def vectors(self) -> Vectors:
        """The faces' unit vectors, read-only."""

    @abstractmethod
    def find(self, name: str) -> Bundle | None:
        """A bundle that was kept. Its arrays are read-only."""

    @abstractmethod
    def keep(self, name: str, made: Made) -> Bundle:
        """Give a plain mapping of arrays, or a Bundle with documents."""

    @abstractmethod
    def discard(self, *prefixes: str) -> None:
        """Drop the bundles and copies whose names start so. Arrays that are in hand can still be read."""

    @abstractmethod
    def array(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        """Writable zeros, in a mapped file if they are many. Keeping the whole of it in a bundle copies nothing."""

    @abstractmethod
    def vector_copy(self, name: str, shape: tuple[int, int], chunks: Callable[[], Iterable[Vectors]]) -> Vectors:
        """Rows that would give faces away, made once. They go only where an erasure finds them."""

    @abstractmethod
    def among(self, name: str, rows: NDArray[np.integer]) -> "Workshop":
        """A workshop for just these faces. Discarding `name` drops all that it keeps."""

    def _hand_out(self, stage: str, work: Work, parts: list[int], count: int, params: dict[str, Json]) -> None:
        """Leave these parts to others and raise, or return, if they are to be done here."""
        return

    def __getitem__(self, name: str) -> Bundle:
        if (bundle := self.find(name)) is None:
            raise LookupError(f"The bundle {name!r} is gone.")
        return bundle

    def parts(self, count: int | None = None) -> int:
        """How many parts so many faces make; by default, all."""
        return part_count(len(self.vectors) if count is None else count, self.part_faces)

    def once(self, name: str, make: Callable[[], Made]) -> Bundle:
        """A step of the coordinator. It may have stages of its own, which are passed over once it is kept."""
        found = self.find(name)
        return self.keep(name, make()) if found is None else found

    def each(self, stage: str, work: Work, count: int, /, **params: Json) -> list[Bundle]:
        """The bundles of work(workshop, part, **params) for each part. They are called `stage`-0, `stage`-1, ..."""
        if missing := [part for part in range(count) if self.find(f"{stage}-{part}") is None]:
            self._hand_out(stage, work, missing, count, params)
        for part in missing:
            self.keep(f"{stage}-{part}", self._made(work, part, count, params))
        return self.results(stage, count)

    def gather(self, stage: str, work: Work, count: int, rows: int, /, **params: Json) -> Bundle:
        """A stage whose parts' arrays are joined into one bundle, called `stage`, of so many rows.

        They go end to end, or if a part has an array `at`, to the rows that it names.
        """
        whole = self.once(stage, lambda: self._assembled(self._in_turn(stage, work, count, params), count, rows))
        self.discard(f"{stage}-")
        return whole

    def _in_turn(self, stage: str, work: Work, count: int, params: dict[str, Json]) -> Iterable[Made]:
        """A part that is done here need not be kept."""
        kept = [self.find(f"{stage}-{part}") for part in range(count)]
        if missing := [part for part in range(count) if kept[part] is None]:
            self._hand_out(stage, work, missing, count, params)
        return (self._made(work, part, count, params) if one is None else one for part, one in enumerate(kept))

    def _made(self, work: Work, part: int, count: int, params: dict[str, Json]) -> Made:
        whole = self.progress
        try:
            self.progress = _share_of(whole, part, count)
            return work(self, part, **params)
        finally:
            self.progress = whole

    def _assembled(self, parts: Iterable[Made], count: int, rows: int) -> Made:
        whole: dict[str, Array] = {}
        start = 0
        for part in parts:
            if count == 1 and "at" not in part:
                return dict(part)
            end = start + len(next(iter(part.values())))
            for key in part.keys() - {"at"}:
                if key not in whole:
                    whole[key] = self.array((rows, *part[key].shape[1:]), part[key].dtype)
                whole[key][part.get("at", slice(start, end))] = part[key]
            start = end
        return whole

    def results(self, stage: str, count: int) -> list[Bundle]:
        """What an earlier stage gave."""
        return [self[f"{stage}-{part}"] for part in range(count)]

    def joined(self, parts: Sequence[Made], *keys: str, at: str | None = None) -> dict[str, Array]:
        """The parts' arrays end to end, or each at the rows that its array `at` names. Call it inside `once`."""
        if len(parts) == 1 and at is None:
            return {key: parts[0][key] for key in keys}
        whole = {}
        for key in keys:
            pieces, start = [part[key] for part in parts], 0
            whole[key] = self.array((sum(map(len, pieces)), *pieces[0].shape[1:]), pieces[0].dtype)
            for part, piece in zip(parts, pieces, strict=True):
                whole[key][part[at] if at else slice(start, start + len(piece))] = piece
                start += len(piece)
        return whole

    def _picked(self, name: str, vectors: Vectors, rows: NDArray[np.integer]) -> Vectors:
        if len(rows) <= self.part_faces:
            return read_only(vectors[rows])
        shape = len(rows), vectors.shape[1]
        return self.vector_copy(name, shape, lambda: (vectors[rows[block]] for block in blocks(*shape)))


class LocalWorkshop(Workshop):
    """Does the parts in turn, in this process.

    What it cannot hold goes into files in `folder`, by default the temporary one. They have no names, so nobody else
    can open them, and they vanish with their arrays or with the process.
    """

    def __init__(
        self,
        vectors: Vectors,
        part_faces: int = PART_FACES,
        progress: Progress = silent,
        folder: os.PathLike[str] | None = None,
    ) -> None:
        self._vectors, self.part_faces, self.progress, self._folder = read_only(vectors), part_faces, progress, folder
        self._bundles: dict[str, Bundle] = {}

    @property
    def vectors(self) -> Vectors:
        return self._vectors

    def find(self, name: str) -> Bundle | None:
        return self._bundles.get(name)

    def keep(self, name: str, made: Made) -> Bundle:
        bundle = self._bundles[name] = Bundle({}, **getattr(made, "documents", {}))
        for key, given in made.items():
            array = np.asarray(given)
            if array.flags.writeable and not _is_mapped(array) and self._overflows(array.nbytes):
                array = self._filed(array.shape, array.dtype, [array])
            bundle[key] = frozen(array)
        return bundle

    def discard(self, *prefixes: str) -> None:
        self._bundles = {name: bundle for name, bundle in self._bundles.items() if not name.startswith(prefixes)}

    def array(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        shape, dtype = (shape,) if isinstance(shape, int) else shape, np.dtype(dtype)
        return (
            self._filed(shape, dtype, []) if self._overflows(prod(shape) * dtype.itemsize) else np.zeros(shape, dtype)
        )

    def vector_copy(self, name: str, shape: tuple[int, int], chunks: Callable[[], Iterable[Vectors]]) -> Vectors:
        return self.once(name, lambda: {"rows": self._filed(shape, np.dtype(np.float32), chunks())})["rows"]

    def among(self, name: str, rows: NDArray[np.integer]) -> "LocalWorkshop":
        return LocalWorkshop(self._picked(name, self.vectors, rows), self.part_faces, self.progress, self._folder)

    def _overflows(self, size: int) -> bool:
        if len(self.vectors) <= self.part_faces or size < _LEAST_FILE_BYTES:
            return False
        kept = (array for bundle in self._bundles.values() for array in bundle.values())
        held = sum({array.ctypes.data: array.nbytes for array in kept if not _is_mapped(array)}.values())
        return held + 4 * size > _HELD_BYTES_A_FACE * max(self.part_faces, PART_FACES // 4)

    def _filed(self, shape: tuple[int, ...], dtype: np.dtype[Any], chunks: Iterable[Array]) -> Array:
        return unnamed_array(shape, dtype, chunks, self._folder)


def unnamed_array(
    shape: tuple[int, ...], dtype: np.dtype[Any], chunks: Iterable[Array], folder: os.PathLike[str] | None = None
) -> Array:
    """A writable map of a temporary file with no name, which holds the chunks and then zeros."""
    size = prod(shape) * dtype.itemsize
    if not size:
        return np.zeros(shape, dtype)
    with tempfile.TemporaryFile(dir=folder) as file:
        reserve(file.fileno(), size, f"{folder or tempfile.gettempdir()}{'' if folder else ', which TMPDIR sets'}")
        for chunk in chunks:
            file.write(np.ascontiguousarray(chunk, dtype).data)
        file.flush()
        return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), size))


def reserve(descriptor: int, size: int, place: object) -> None:
    """Take the disk space now: a write through a map that finds none kills the process."""
    try:
        os.ftruncate(descriptor, size)
        with suppress(AttributeError):  # macOS has no such call
            os.posix_fallocate(descriptor, 0, size)
    except OSError as error:
        raise OutOfSpace(
            f"A working file of {size / 2**20:,.0f} MiB does not fit in {place} ({error.strerror}). Free some space.",
            needed_bytes=size,
        ) from error


def _is_mapped(array: Array) -> bool:
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, mmap.mmap | memoryview)


def _share_of(progress: Progress, part: int, count: int) -> Progress:
    return lambda stage, done, total: progress(stage, part * total + done, count * total)
