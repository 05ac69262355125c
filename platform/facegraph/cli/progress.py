"""Shows the stages of long work on stderr."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import monotonic
from typing import Any

from facegraph.progress import Progress

_LOG_EVERY_SECONDS = 15


class _Bars:
    """One bar at a time, for a terminal."""

    def __init__(self) -> None:
        self.bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if self.bar is None or self.bar.desc != stage:
            self.close()
            shape = "{desc:<12} {percentage:3.0f}% |{bar:30}| {elapsed}<{remaining}"
            self.bar = tqdm(desc=stage, total=max(total, 1), leave=False, bar_format=shape, miniters=0)
        self.bar.total = max(total, done, 1)
        self.bar.update(done - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


class _Lines:
    """A line for each stage, and a few more for a slow one, for a log."""

    def __init__(self) -> None:
        self.stage = ""
        self.last = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self.stage:
            print(f"{stage} ...", file=sys.stderr, flush=True)
        elif total and monotonic() - self.last >= _LOG_EVERY_SECONDS:
            print(f"{stage} {done / total:.0%}", file=sys.stderr, flush=True)
        else:
            return
        self.stage, self.last = stage, monotonic()

    def close(self) -> None:
        pass


@contextmanager
def progress_bars(news: Mapping[str, str] | None = None) -> Iterator[Progress]:
    """`news` has a line for some stages, which is said once, as the first of them begins."""
    display, said = _Bars() if sys.stderr.isatty() else _Lines(), set()

    def show(stage: str, done: int, total: int) -> None:
        if (line := (news or {}).get(stage)) and line not in said:
            said.add(line)
            display.close()
            print(line, file=sys.stderr, flush=True)
        display(stage, done, total)

    try:
        yield show
    finally:
        display.close()
