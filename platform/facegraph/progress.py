"""How long work reports where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the steps done and the steps in all. It may raise, to stop the work."""


def silent(stage: str, done: int, total: int) -> None:
    """Report to nobody."""
