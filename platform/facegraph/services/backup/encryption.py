"""Encrypts a backup to age public keys, and decrypts it with a private one, a little at a time."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyrage

from facegraph.errors import InvalidInput
from facegraph.limits import MAX_RECIPIENTS

MAGIC = b"age-encryption.org/"

_PRIVATE = "AGE-SECRET-KEY-"


def check_recipients(recipients: Sequence[str]) -> None:
    if len(recipients) > MAX_RECIPIENTS:
        raise InvalidInput(f"A backup has up to {MAX_RECIPIENTS} recipients, and this is {len(recipients)}.")
    list(map(_recipient, recipients))


@contextmanager
def encrypting(target: BinaryIO, recipients: Sequence[str]) -> Iterator[BinaryIO]:
    """A file to write to. The library pulls its input, so a thread and a pipe lie between."""
    reader, writer = os.pipe()

    def encrypt() -> None:
        with os.fdopen(reader, "rb") as source:
            pyrage.encrypt_io(source, target, list(map(_recipient, recipients)))

    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(encrypt)
        try:
            with os.fdopen(writer, "wb") as plain:
                yield plain
        except BrokenPipeError:
            work.result()  # which has the cause
            raise
        work.result()


def decrypt(source: BinaryIO, target: BinaryIO, identity: Path | None, address: str) -> None:
    if identity is None:
        raise InvalidInput(f"{address} is encrypted. Give --identity FILE, with a private key that it was made for.")
    lines = (line.strip() for line in identity.read_text("utf-8-sig", "replace").splitlines())
    try:
        keys = [pyrage.x25519.Identity.from_str(line) for line in lines if line.upper().startswith(_PRIVATE)]
    except pyrage.IdentityError as error:
        raise InvalidInput(f"A private key in {identity} is damaged. Use another copy of it.") from error
    if not keys:
        raise InvalidInput(f"{identity} has no line that starts with {_PRIVATE}. Give the file that age-keygen made.")
    try:
        pyrage.decrypt_io(source, target, keys)
    except (pyrage.DecryptError, OSError) as error:
        if getattr(error, "errno", None):  # a damaged chunk is an OSError too, but with no number
            raise
        raise InvalidInput(
            f"{address} is damaged, or was not made for a key in {identity} ({error}). Nothing was changed."
        ) from error


def _recipient(text: str) -> object:
    if _PRIVATE in text.upper():
        raise InvalidInput("That is a private key, which the server must not have. Give its public key, age1...")
    try:
        return pyrage.x25519.Recipient.from_str(text.strip())
    except pyrage.RecipientError as error:
        raise InvalidInput(f"{text!r:.80} is not an age public key. `age-keygen -y FILE` prints one.") from error
