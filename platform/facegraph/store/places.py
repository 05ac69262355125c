"""Where backups and copies of the ledger are kept: a folder, or a prefix in an S3 bucket."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from facegraph.errors import Conflict, InvalidInput, Unavailable
from facegraph.private_files import write_private
from facegraph.store.durable import sync_folder, synced

Address = str | Path
DRAFT = ".part"

_S3 = "s3://"
_SCHEME = re.compile(r"[A-Za-z][\w+.-]+://")
_PART_BYTES = 32 * 2**20  # S3 takes 10,000 parts, so a backup can have 312 GiB
_PATIENCE = {"connect_timeout": 5, "read_timeout": 60, "retries": {"max_attempts": 2}}


class Kept(NamedTuple):
    name: str
    size: int
    modified: datetime


class Place(ABC):
    """`str` gives its address."""

    @abstractmethod
    def address(self, name: str) -> str: ...
    @abstractmethod
    def files(self) -> list[Kept]:
        """By name. Raises if the place is not there."""

    @abstractmethod
    def reading(self, name: str) -> AbstractContextManager[BinaryIO]: ...
    @abstractmethod
    def creating(self, name: str) -> AbstractContextManager[BinaryIO]:
        """The file appears whole when the block ends, or not at all."""

    @abstractmethod
    def replace(self, name: str, content: bytes) -> None: ...
    @abstractmethod
    def remove(self, name: str) -> None: ...

    def read(self, name: str) -> bytes:
        with self.reading(name) as file:
            return file.read()

    def find(self, name: str) -> Kept | None:
        return next((file for file in self.files() if file.name == name), None)


class Directory(Place):
    def __init__(self, path: Path) -> None:
        self.path = path

    def __str__(self) -> str:
        return str(self.path.resolve())

    def address(self, name: str) -> str:
        return str(self.path / name)

    def files(self) -> list[Kept]:
        if not self.path.is_dir():  # and none is made, since a disk may just not be mounted
            raise InvalidInput(f"The folder {self.path} does not exist. Create it, or write somewhere else.")
        found = []
        for path in sorted(self.path.iterdir()):
            with suppress(OSError):
                status = path.stat()
                found.append(Kept(path.name, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC)))
        return found

    def reading(self, name: str) -> BinaryIO:
        return (self.path / name).open("rb")

    @contextmanager
    def creating(self, name: str) -> Iterator[BinaryIO]:
        if (draft := self.path / f"{name}{DRAFT}").exists():
            raise Conflict(f"{draft} is a backup under way, or one that was killed. Delete it, or give another name.")
        try:
            with synced(draft, "xb") as file:
                yield file
            draft.rename(self.path / name)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        sync_folder(self.path)

    def replace(self, name: str, content: bytes) -> None:
        write_private(self.path / name, content.decode())
        sync_folder(self.path)

    def remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)


class Bucket(Place):
    """The usual AWS variables and files give the login, and AWS_ENDPOINT_URL a server other than Amazon's."""

    def __init__(self, url: str) -> None:
        self.root = url.removeprefix(_S3).rstrip("/")
        if not self.root.partition("/")[0]:
            raise InvalidInput(f"{url} names no bucket. Write it as s3://BUCKET or s3://BUCKET/PREFIX.")

    def __str__(self) -> str:
        return _S3 + self.root

    def address(self, name: str) -> str:
        return f"{self}/{name}"

    def files(self) -> list[Kept]:
        bucket, _, prefix = f"{self.root}/".partition("/")
        found: list[Kept] = []
        with self._s3() as s3:
            asked = {"Bucket": bucket, "Prefix": prefix, "Delimiter": "/"}
            while True:  # s3fs's own listing cannot tell an empty prefix from a missing bucket
                page = s3.call_s3("list_objects_v2", **asked)
                objects = page.get("Contents", ())
                found += [Kept(one["Key"].removeprefix(prefix), one["Size"], one["LastModified"]) for one in objects]
                if not page.get("IsTruncated"):
                    return sorted(found)
                asked["ContinuationToken"] = page["NextContinuationToken"]

    @contextmanager
    def reading(self, name: str) -> Iterator[BinaryIO]:
        with self._s3(name) as s3, s3.open(f"{self.root}/{name}", "rb", block_size=_PART_BYTES) as file:
            yield file

    @contextmanager
    def creating(self, name: str) -> Iterator[BinaryIO]:
        with self._s3(name) as s3:
            file = s3.open(f"{self.root}/{name}", "wb", block_size=_PART_BYTES)
            try:
                yield file
            except BaseException:
                file.closed = True  # or it would be committed when it is collected
                with suppress(Exception):
                    file.discard()
                raise
            file.close()

    def replace(self, name: str, content: bytes) -> None:
        with self._s3(name) as s3:
            s3.pipe_file(f"{self.root}/{name}", content)

    def remove(self, name: str) -> None:
        with self._s3(name) as s3:
            s3.rm_file(f"{self.root}/{name}")

    @contextmanager
    def _s3(self, name: str = "") -> Iterator[Any]:
        try:
            import s3fs
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError as error:
            raise InvalidInput("S3 needs the extra `s3`: see docs/install.md.") from error
        try:
            yield s3fs.S3FileSystem(use_listings_cache=False, config_kwargs=_PATIENCE)
        except FileNotFoundError as error:
            raise InvalidInput(f"{self.address(name).rstrip('/')} does not exist. Check the address.") from error
        except (PermissionError, BotoCoreError, ClientError) as error:
            raise Unavailable(
                f"{self} cannot be used: {str(error).rstrip('.')}. "
                "Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
            ) from error


def place_at(address: Address) -> Place:
    if isinstance(address, str) and address.startswith(_S3):
        return Bucket(address)
    if isinstance(address, str) and (scheme := _SCHEME.match(address)):
        raise InvalidInput(f"Backups are kept in a folder or at s3://BUCKET/PREFIX, and not at {scheme[0]}.")
    return Directory(Path(address))


def file_at(address: Address) -> tuple[Place, str]:
    """Its place, and its name there."""
    if isinstance(place := place_at(address), Directory):
        return Directory(place.path.parent), place.path.name
    above, _, name = str(address).rpartition("/")
    return Bucket(above if above.startswith(_S3) else _S3), name


def is_place(address: Address) -> bool:
    """Or else it is a file. In a bucket, only the suffix can tell."""
    place = place_at(address)
    return place.path.is_dir() if isinstance(place, Directory) else not str(address).endswith((".zip", ".age"))
