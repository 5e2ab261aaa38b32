"""Runs work on background threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def in_background(name: str, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    """Starts `work` on a daemon thread, which never keeps the process alive. The future has its outcome."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(*args, **kwargs))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return outcome


@contextmanager
def read_ahead(pages: Iterator[T]) -> Iterator[Iterator[T]]:
    """Fetches up to two pages ahead on a thread, so that the store works while the caller uses a page."""
    thread = ThreadPoolExecutor(1, "read-ahead")

    def ahead() -> Iterator[T]:
        coming = deque(thread.submit(next, pages, None) for _ in range(2))
        while (page := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, pages, None))
            yield page

    try:
        yield ahead()
    finally:
        thread.shutdown(cancel_futures=True)
