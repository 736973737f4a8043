"""Doing several things at once, where each mostly waits for other processes."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_THREADS = 32


def map_at_once(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The first error is raised without waiting, so that the caller can stop the other work."""
    pool = ThreadPoolExecutor(MOST_THREADS)
    try:
        futures = [pool.submit(function, item) for item in items]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def at_once(first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    one, other = map_at_once(lambda function: function(), [first, second])
    return cast(Item, one), cast(Result, other)
