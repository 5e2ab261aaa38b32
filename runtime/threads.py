"""How a role's process runs its work."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


def in_background(name: str, work: Callable[[], T]) -> Future[T]:
    """On a thread whose result can be asked for, and which never keeps the process from ending."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return outcome


@contextmanager
def read_ahead(pages: Iterator[T]) -> Iterator[Iterator[T]]:
    """Reads on a thread of its own, so that a store works while the caller uses the page before."""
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
