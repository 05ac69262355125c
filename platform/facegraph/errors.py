"""Every failure that a user can act on. A message names the cause and the remedy."""

from typing import Any


class FacegraphError(Exception):
    """`status` is the HTTP status, and `details` become further members of the RFC 9457 body."""

    status = 500

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


class Unauthorized(FacegraphError):
    status = 401


class Forbidden(FacegraphError):
    status = 403


class NotFound(FacegraphError):
    status = 404


class Conflict(FacegraphError):
    status = 409


class Gone(FacegraphError):
    status = 410


class PreconditionFailed(FacegraphError):
    status = 412


class TooLarge(FacegraphError):
    status = 413


class InvalidInput(FacegraphError, ValueError):
    status = 422


class TooManyRequests(FacegraphError):
    status = 429


class Unavailable(FacegraphError):
    """A part of the stack is down or busy, so the same request may work later."""

    status = 503


class OutOfSpace(FacegraphError):
    """Too little disk or memory for the work."""

    status = 507


class DiskFull(OutOfSpace):
    """Not even a small write is safe."""
