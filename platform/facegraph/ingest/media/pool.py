"""Spreads files over the cores. It takes processes, since dlib holds the GIL and a decoder can crash."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil

from facegraph.ingest.media.files import file_sha256
from facegraph.ingest.media.models import ModelSpec
from facegraph.ingest.media.results import MediaResult

_AHEAD = 16  # files in hand for each worker, so that the others go on during a slow one
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def analyse_many(
    paths: Iterable[Path], model: ModelSpec, *, crops: bool = True, workers: int | None = None
) -> Generator[MediaResult, None, None]:
    """One result for each path, in the same order. Closing the generator stops the work."""
    import loky

    workers = workers or loky.cpu_count()
    waiting = iter(paths)
    in_hand = deque(islice(waiting, _AHEAD * workers))
    while in_hand:
        with suppress(BrokenExecutor):
            yield from _in_pool(in_hand, waiting, model, crops, min(workers, len(in_hand)))
        # A worker died, and any file in hand may be the cause. The oldest goes alone, to find out.
        if in_hand:
            suspect = in_hand.popleft()
            try:
                yield from _in_pool(deque([suspect]), (), model, crops, 1)
            except BrokenExecutor:
                reason = "The decoder crashed or ran out of memory on this file. Convert it to JPEG or MP4."
                yield MediaResult(Path(suspect), file_sha256(suspect), error=reason)
            in_hand.extend(islice(waiting, 1))


def _in_pool(
    in_hand: deque[Path], waiting: Iterable[Path], model: ModelSpec, crops: bool, workers: int
) -> Generator[MediaResult, None, None]:
    """A path leaves `in_hand` only with its result, so the caller knows what is left after a crash."""
    import loky

    pool = loky.ProcessPoolExecutor(workers, initializer=_end_with, initargs=(os.getpid(),), env=_ONE_THREAD)
    futures: deque[Future[MediaResult]] = deque()
    try:
        while in_hand:
            futures.extend(pool.submit(_analyse, path, model, crops) for path in islice(in_hand, len(futures), None))
            result = futures.popleft().result()
            in_hand.popleft()
            in_hand.extend(islice(waiting, 1))
            yield result
    finally:
        pool.shutdown(kill_workers=bool(in_hand))


def _analyse(path: Path, model: ModelSpec, crops: bool) -> MediaResult:
    from facegraph.ingest.media.analysis import analyse

    return analyse(path, model, crops=crops)


def _end_with(parent: int) -> None:
    """Otherwise a worker would wait for ever once its parent is killed. Ctrl-C is the parent's to handle."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
