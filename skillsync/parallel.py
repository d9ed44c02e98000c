"""Runs jobs that wait on the network side by side.

The threads are daemons, unlike an executor's, so Ctrl-C does not wait for a stalled socket.
"""

import os
import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

WORKERS = 16
_SPACE_FOR_A_WORKER = 160 << 20  # its stack and malloc arena reserve half of this


class WhenIdle(NamedTuple):
    """What to call, on the caller's thread, each time that some seconds pass with no result."""

    seconds: float
    call: Callable[[], None]


def as_ready(
    jobs: Iterable[Callable[[], Iterable[T]]], when_idle: WhenIdle | None = None
) -> Iterator[T]:
    """Yield what the jobs yield. A job pauses while the caller is behind, which bounds memory."""
    waiting = deque(jobs)
    results: queue.SimpleQueue[tuple[T] | BaseException | None] = queue.SimpleQueue()
    room = threading.Semaphore(2)
    abandoned = threading.Event()

    def work() -> None:
        try:
            while not abandoned.is_set():
                try:
                    job = waiting.popleft()
                except IndexError:
                    break
                for result in job():
                    room.acquire()
                    if abandoned.is_set():
                        return
                    results.put((result,))
                    del result  # not held while the next job waits on the network
            results.put(None)
        except BaseException as error:
            results.put(error)

    try:
        running = start_threads(work, min(_most_workers(), len(waiting)))
        while running:
            try:
                item = results.get(timeout=when_idle.seconds if when_idle else None)
            except queue.Empty:
                assert when_idle
                when_idle.call()
                continue
            if item is None:
                running -= 1
            elif isinstance(item, BaseException):
                raise item
            else:
                room.release()
                yield item[0]
    finally:
        abandoned.set()
        room.release(WORKERS)


def start_threads(work: Callable[[], None], wanted: int) -> int:
    """Start as many of the threads as the system allows, and return their number."""
    for started in range(wanted):
        try:
            threading.Thread(target=work, daemon=True).start()
        except RuntimeError:
            if not started:
                raise MemoryError from None
            return started
    return wanted


def _most_workers() -> int:
    """Fewer under `ulimit -v`, so that the threads leave room for the work."""
    if sys.platform == "win32":
        return WORKERS
    import resource

    space, _ = resource.getrlimit(resource.RLIMIT_AS)
    if space == resource.RLIM_INFINITY:
        return WORKERS
    return max(1, min(WORKERS, space // _SPACE_FOR_A_WORKER))


# JOINED threads:
# Single pieces of work on daemon threads.
#
# An executor would refuse them once the main thread has ended, though other threads go on.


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


# JOINED per_process:
# A value that a forked child does not share with its parent.


class PerProcess(Generic[T]):
    """Made on first use in each process. Thread-safe.

    A child has none of its parent's threads, may inherit a lock as held, and must not read from
    its parent's sockets. The parent's value stays referenced, as finalizing it may take a lock.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}

    def get(self) -> T:
        process = os.getpid()
        if process not in self._values:
            self._values.setdefault(process, self._make())  # of two that race, one is dropped
        return self._values[process]
