"""Single pieces of work on daemon threads.

An executor would refuse them once the main thread has ended, though other threads go on.
"""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from skillsync.parallel import start_threads

T = TypeVar("T")


def in_a_thread(work: Callable[[], T]) -> Future[T]:
    """With the caller's context variables, such as a trace's."""
    future: Future[T] = Future()
    start_threads(partial(copy_context().run, _settle, future, work), 1)
    return future


class OneThread:
    """Runs what any thread gives it, a piece at a time, for as long as the process lives."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        start_threads(self._work, 1)

    def run(self, work: Callable[[], T]) -> T:
        future: Future[T] = Future()
        self._jobs.put(partial(_settle, future, work))
        return future.result()

    def _work(self) -> None:
        while True:
            self._jobs.get()()


def _settle(future: Future[T], work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)
