"""Running one stage of a pipeline beside the others. FFmpeg, OpenCV and the kernels all release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
_DEPTH = 2  # frames in flight between two stages; it bounds memory


@contextmanager
def _workers(count: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)  # waits, so that no thread outlives the file that it uses


@contextmanager
def ahead(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """The same items, none of them None, produced a few ahead on another thread."""
    source = iter(items)

    def results(pool: ThreadPoolExecutor) -> Iterator[T]:
        pending = deque(pool.submit(next, source, None) for _ in range(_DEPTH))
        while (item := pending.popleft().result()) is not None:
            pending.append(pool.submit(next, source, None))
            yield item

    with _workers(1) as pool:
        yield results(pool)


@contextmanager
def behind(consume: Callable[..., object], threads: int = 1) -> Iterator[Callable[..., None]]:
    """`consume`, run on other threads. Its errors come out of a later call, or at the end of the block."""
    pending: deque[Future] = deque()

    def submit(*args: Any) -> None:
        pending.append(pool.submit(consume, *args))
        if len(pending) >= _DEPTH + threads:
            pending.popleft().result()

    with _workers(threads) as pool:
        yield submit
        for future in pending:
            future.result()
