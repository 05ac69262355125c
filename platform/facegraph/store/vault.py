"""The folder of bulk data. docs/architecture.md gives its layout."""

import json
import mmap
import os
import secrets
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import ArrayLike, NDArray

from facegraph.errors import Unavailable
from facegraph.parts import reserve
from facegraph.store.durable import make_folder, sync_folder, synced
from facegraph.vectors import Vectors

Arrays = dict[str, NDArray[Any]]

# The bundles that a run leaves, by the Collection's property that names each, and the arrays that they always have.
RUN_BUNDLES = {
    "lists": {"rows", "neighbours", "similarities", "recall"},
    "index": {"centroids", "rows", "starts", "size"},
    "review": {"first", "second", "kind", "priority", "similarity"},
}

_ROW_TYPE = np.dtype("<f4")
_CROPS_A_FOLDER = 1000
_WIPE_BYTES = 2**20


class Vault:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamp_file = path / "format.json"

    def folder(self, uid: str, dimension: int | None = None, vector_file: str = "vectors.f32") -> "Folder":
        return Folder(self.path / "collections" / uid, dimension or 0, vector_file)

    def uids(self) -> list[str]:
        return sorted(path.name for path in self.path.glob("collections/*"))


class Folder:
    """One collection's files."""

    def __init__(self, path: Path, dimension: int, vector_file: str = "vectors.f32") -> None:
        self.path, self.dimension = path, dimension
        self.vector_file = path / vector_file
        self.row_bytes = dimension * _ROW_TYPE.itemsize

    @contextmanager
    def lock(self, seconds: float = 60) -> Iterator[None]:
        """Held to add rows, to erase, and to delete files. Take it before the collection's lock in Neo4j."""
        try:
            make_folder(self.path)
            held = FileLock(self.path / "lock", mode=0o600).acquire(timeout=seconds, poll_interval=0.004)
        except (Timeout, FileNotFoundError) as error:  # the holder may have destroyed the folder
            raise Unavailable("An import, an erasure or a backup holds the collection. Try again shortly.") from error
        with held:
            yield

    def vectors(self, rows: int) -> Vectors:
        """The first `rows` unit vectors, memory-mapped. A row of zeros is an absent face."""
        if not rows:
            return np.empty((0, self.dimension), np.float32)
        try:
            status = self.vector_file.stat()
            mapped = _mapped(self.vector_file, status.st_ino, status.st_size)
            return np.frombuffer(mapped, _ROW_TYPE, rows * self.dimension).reshape(rows, self.dimension)
        except (FileNotFoundError, ValueError) as error:
            raise Unavailable(
                f"{self.vector_file} is missing or short. Mount the vault there, or restore a backup."
            ) from error

    def append(self, first_row: int, chunks: Iterable[Vectors]) -> None:
        """Write rows past the committed ones. They count once the graph says so."""
        self.drop_tail(first_row)
        with synced(self.vector_file, "r+b") as file:
            file.seek(first_row * self.row_bytes)
            for chunk in chunks:
                file.write(np.ascontiguousarray(chunk, _ROW_TYPE).data)
            file.flush()
            # Room to spare lets readers keep their map, and its warm pages, while faces trickle in.
            if file.tell() >= os.fstat(file.fileno()).st_size:
                rows = file.tell() // self.row_bytes
                file.truncate((rows + rows // 16) * self.row_bytes)

    def drop_tail(self, rows: int) -> None:
        """Remove what a write that never committed left past the first `rows`."""
        if not self.vector_file.exists():
            return
        with self.vector_file.open("r+b") as file:
            file.seek(rows * self.row_bytes)
            if rows and not any(file.read(self.row_bytes)):
                return
            for crop in self.path.glob("crops/*/*.jpg"):
                if int(crop.stem) >= rows:
                    crop.unlink()
            file.truncate(rows * self.row_bytes)

    def zero(self, rows: Iterable[int]) -> None:
        with synced(self.vector_file, "r+b") as file:
            for row in rows:
                file.seek(row * self.row_bytes)
                file.write(bytes(self.row_bytes))

    def destroy(self) -> None:
        for path in self.path.glob("*.f32"):
            _wipe(path)
        self.drop_vector_copies()
        shutil.rmtree(self.path, ignore_errors=True)

    def drop_other_vectors(self) -> None:
        """Remove those of the model before, or of a change of model that never committed."""
        for path in set(self.path.glob("*.f32")) - {self.vector_file}:
            _wipe(path)

    def crop(self, row: int) -> Path:
        return self.path / "crops" / str(row // _CROPS_A_FOLDER) / f"{row}.jpg"

    def preview(self, sha256: str) -> Path:
        return self.path / "previews" / sha256[:2] / f"{sha256}.jpg"

    def bundle_path(self, name: str) -> Path:
        """A bundle is a folder of arrays. Its name starts with the id of the job that made it, and a dot."""
        return self.path / "jobs" / name

    def bundles(self) -> list[str]:
        return sorted(path.name for path in self.path.glob("jobs/*"))

    def contents(self) -> object:
        """Differs once a bundle has come or gone, or a file of vectors has been written to."""
        with suppress(FileNotFoundError):
            return self.bundles(), sorted((path.name, path.stat().st_mtime_ns) for path in self.path.glob("*.f32"))
        return object()

    def save(
        self, name: str, arrays: Mapping[str, ArrayLike], steps: Iterable[object] = (), **documents: object
    ) -> None:
        """The bundle appears whole or not at all, and if it exists it stays. `steps` and `documents` are JSON."""
        final = self.bundle_path(name)
        draft = self.bundle_path(f"{name}.{secrets.token_hex(4)}")
        make_folder(draft)
        try:
            for key, array in arrays.items():
                if not self._linked(array, draft / f"{key}.npy"):
                    with synced(draft / f"{key}.npy", listed=False) as file:
                        np.save(file, array, allow_pickle=False)
            for stem, document in chain(documents.items(), enumerate(steps)):
                with synced(draft / f"{stem}.json", listed=False) as file:
                    file.write(json.dumps(document).encode())
            sync_folder(draft)
            if not final.exists():
                draft.rename(final)
                sync_folder(final.parent)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _linked(self, array: ArrayLike, target: Path) -> bool:
        """Give a second name to the file of an array that is the whole of a draft or of another bundle's array."""
        whole: object = array
        while isinstance(whole, np.ndarray) and isinstance(whole.base, np.ndarray):
            whole = whole.base
        if not (isinstance(array, np.ndarray) and isinstance(whole, np.memmap) and whole.filename):
            return False
        source, same = Path(whole.filename), ("shape", "strides", "dtype")
        if source.suffix != ".npy" or any(getattr(array, what) != getattr(whole, what) for what in same):
            return False
        try:
            os.link(source, target)
        except OSError:  # it was discarded, or the file system has no links
            return False
        with synced(target, "r+b"):
            whole.flush()
        if source.parent == target.parent.parent:
            source.unlink(missing_ok=True)
        return True

    def draft_array(self, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        """Zeros in a mapped file, which `save` takes into a bundle without copying them."""
        path = self.bundle_path(f"{name}.{secrets.token_hex(4)}.npy")
        make_folder(path.parent)
        path.touch(0o600)
        array = np.lib.format.open_memmap(path, "w+", dtype, tuple(map(int, shape)))
        with path.open("r+b") as file:
            reserve(file.fileno(), path.stat().st_size, self.path)
        return np.asarray(array)

    def vector_copy(self, name: str, shape: tuple[int, int], chunks: Callable[[], Iterable[Vectors]]) -> Vectors:
        """A job's own copy of vectors, made if it is missing. It is wiped when it is removed, and by any erasure."""
        path = self.bundle_path(f"{name}.f32")
        if not path.exists():
            draft = self.bundle_path(f"{name}.{secrets.token_hex(4)}.f32")
            with synced(draft) as file:
                for chunk in chunks():
                    file.write(np.ascontiguousarray(chunk, _ROW_TYPE).data)
            draft.rename(path)
        return np.asarray(np.memmap(path, _ROW_TYPE, "r", shape=shape))

    def drop_vector_copies(self) -> None:
        """Call it once the erased rows are zero, so that a copy begun later cannot hold them."""
        for _ in range(3):  # a pass can miss a copy that is just being renamed, as each is twice
            for path in list(self.path.glob("jobs/*.f32")):
                self.remove(path.name)

    def load(self, name: str | None, *, writable: bool = False) -> Arrays | None:
        """The bundle's arrays, memory-mapped, or None if there is no such bundle."""
        if name is None:
            return None
        with suppress(FileNotFoundError):
            files = [path for path in self.bundle_path(name).iterdir() if path.suffix == ".npy"]
            return {path.stem: np.load(path, mmap_mode="r+" if writable else "r") for path in files}
        return None

    def step_count(self, name: str) -> int:
        return sum(path.stem.isdigit() for path in self.bundle_path(name).iterdir())

    def document(self, name: str, key: str | int) -> Any:
        """A document by its key, or a step by its number."""
        return json.loads((self.bundle_path(name) / f"{key}.json").read_bytes())

    def remove(self, name: str) -> None:
        """Renamed first, so that no reader finds half a bundle."""
        doomed = self.bundle_path(f"removed.{secrets.token_hex(8)}{'.f32' * name.endswith('.f32')}")
        with suppress(FileNotFoundError):
            self.bundle_path(name).rename(doomed)
        self._delete(doomed)

    def remove_soon(self, names: Iterable[str], prefix: str) -> None:
        """They are renamed to start with `prefix` now, and a thread frees their space, which takes longer."""
        doomed = []
        for name in names:
            doomed.append(f"{prefix}{secrets.token_hex(8)}{'.f32' * name.endswith('.f32')}")
            with suppress(FileNotFoundError):
                self.bundle_path(name).rename(self.bundle_path(doomed[-1]))
        threading.Thread(target=lambda: list(map(self._delete, map(self.bundle_path, doomed))), daemon=True).start()

    @staticmethod
    def _delete(path: Path) -> None:
        with suppress(FileNotFoundError):
            if path.suffix == ".f32":
                _wipe(path)
            shutil.rmtree(path, ignore_errors=True)
            path.unlink(missing_ok=True)


def _wipe(path: Path) -> None:
    """Zero the file first, since a process that has it mapped keeps it alive."""
    size = path.stat().st_size
    with synced(path, "r+b") as file:
        for start in range(0, size, _WIPE_BYTES):
            file.write(bytes(min(size - start, _WIPE_BYTES)))
    path.unlink()


@lru_cache(maxsize=256)  # each holds a file descriptor
def _mapped(path: Path, inode: int, size: int) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
