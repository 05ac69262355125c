"""Spreads files over the cores. It takes processes, since dlib holds the GIL and a decoder can crash."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import psutil

from facegraph.ingest.media.models import ModelSpec
from facegraph.ingest.media.results import MediaResult

_AHEAD = 16  # files in hand for each worker, so that the others go on during a slow one
_IDLE_SECONDS = 30
_REPORT_SECONDS = 1
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

# glibc would hand each large picture's memory back to the kernel, and fault it in again for the next one.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20)}
# The detector keeps the memory of its largest scan, which loky could take for a leak, and restart the process.
_KEEP_MEMORY["LOKY_MAX_MEMORY_LEAK_SIZE"] = str(2 * 2**30)

# loky says this when a process ends that was idle or has grown, and then starts another.
warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while some jobs", UserWarning, "loky")


def analyse_many(
    paths: Iterable[Path],
    model: ModelSpec,
    *,
    crops: bool = True,
    workers: int | None = None,
    progress: Callable[[int], None] = lambda done: None,
) -> Generator[MediaResult, None, None]:
    """One result for each path, in the same order. Closing the generator stops the work.

    `progress` is told how many are done. That is repeated during a slow file, so that it can stop the work by raising.
    """
    import loky

    workers, done = workers or loky.cpu_count(), 0
    waiting = iter(paths)
    in_hand = deque(islice(waiting, _AHEAD * workers))

    def in_pool(in_hand: deque[Path], waiting: Iterable[Path]) -> Generator[MediaResult, None, None]:
        """A path leaves `in_hand` only with its result, so what is left after a crash is known."""
        nonlocal done
        # Loading the models takes as long as fifty small photos, so the processes stay for the next upload.
        pool = loky.get_reusable_executor(
            min(workers, len(in_hand)),
            timeout=_IDLE_SECONDS,
            initializer=_end_with,
            initargs=(os.getpid(),),
            env=_ONE_THREAD | _KEEP_MEMORY,
        )
        futures: deque[Future[MediaResult]] = deque()
        try:
            while in_hand:
                for path in islice(in_hand, len(futures), None):
                    futures.append(pool.submit(_analyse, path.absolute(), model, crops))
                progress(done)
                if wait([futures[0]], _REPORT_SECONDS).done:
                    result = replace(futures.popleft().result(), path=in_hand[0])
                    in_hand.popleft()
                    in_hand.extend(islice(waiting, 1))
                    done += 1
                    yield result
        finally:
            if in_hand:
                pool.shutdown(kill_workers=True)

    while in_hand:
        with suppress(BrokenExecutor):
            yield from in_pool(in_hand, waiting)
        # A worker died, and any file in hand may be the cause. The oldest goes alone, to find out.
        if in_hand:
            suspect = in_hand.popleft()
            try:
                yield from in_pool(deque([suspect]), ())
            except BrokenExecutor:
                done += 1
                reason = "The decoder crashed or ran out of memory on this file. Convert it to JPEG or MP4."
                yield MediaResult(suspect, "", error=reason)
            in_hand.extend(islice(waiting, 1))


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
