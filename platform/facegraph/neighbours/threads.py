"""Spreads blocks of work over the cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Block = TypeVar("Block")
Result = TypeVar("Result")


@cache
def _blas() -> tuple[ThreadpoolController, int]:
    """The BLAS libraries, and the thread count that they took from the cores and from OMP_NUM_THREADS."""
    libraries = ThreadpoolController().select(user_api="blas")
    return libraries, min((library["num_threads"] for library in libraries.info()), default=1)


def thread_count() -> int:
    return _blas()[1]


@contextmanager
def in_threads(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Iterator[Result]]:
    """The results in order, as they come. Leaving early cancels the blocks not yet begun."""
    libraries, threads = _blas()
    # BLAS rounds differently when it splits a product among threads, so the result would depend on the cores.
    with libraries.limit(limits=1):
        pool = ThreadPoolExecutor(threads)
        try:
            yield pool.map(work, blocks)
        finally:
            pool.shutdown(cancel_futures=True)


def map_in_threads(work: Callable[[Block], Result], blocks: Iterable[Block]) -> list[Result]:
    with in_threads(work, blocks) as results:
        return list(results)


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Holds NumPy's and SciPy's BLAS to one thread, so that what they give does not depend on the cores."""
    _blas()  # which must see them before they are held
    with _with_scipy().limit(limits=1):
        yield


@cache
def _with_scipy() -> ThreadpoolController:
    import_module("scipy.linalg")
    return ThreadpoolController().select(user_api="blas")
