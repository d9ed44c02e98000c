"""Runs jobs that wait on the network in parallel, on daemon threads.

No executor is used, for two reasons. Ctrl-C would have to wait for its threads, even on a stalled
socket. And it refuses work once the main thread has ended, though a program that uses the library
may still be running other threads.
"""

import os
import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")

WORKERS = 16
_ADDRESS_SPACE_PER_WORKER = 160 << 20  # a thread's stack and malloc arena reserve half of this


class WhenIdle(NamedTuple):
    """A function to call, on the caller's thread, whenever `seconds` pass without a result."""

    seconds: float
    call: Callable[[], None]


class OneThread:
    """A single thread that runs other threads' work, one job at a time, until the process ends."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        _start_threads(self._work, 1)

    def run(self, work: Callable[[], T]) -> T:
        future: Future[T] = _new_future()
        self._jobs.put(partial(_run_into, future, work))
        return future.result()

    def _work(self) -> None:
        while True:
            self._jobs.get()()


class PerProcess(Generic[T]):
    """A value that a forked child does not share with its parent. Thread-safe.

    It is made on first use in each process. A child has none of its parent's threads, may inherit
    a lock as held, and must not read from its parent's sockets. The parent's value stays
    referenced in the child, because finalizing it may take a lock.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}

    def get(self) -> T:
        pid = os.getpid()
        if pid not in self._values:
            self._values.setdefault(pid, self._make())  # if two threads race, the first wins
        return self._values[pid]


def as_ready(
    jobs: Iterable[Callable[[], Iterable[T]]], when_idle: WhenIdle | None = None
) -> Iterator[T]:
    """Run the jobs in parallel, and yield their results as they arrive.

    A job pauses while the caller is behind, which bounds memory.
    """
    waiting = deque(jobs)
    # Each item is a result in a tuple, a worker's error, or None from a worker that has finished.
    results: queue.SimpleQueue[tuple[T] | BaseException | None] = queue.SimpleQueue()
    free_slots = threading.Semaphore(2)
    abandoned = threading.Event()

    def work() -> None:
        try:
            while not abandoned.is_set():
                try:
                    job = waiting.popleft()
                except IndexError:
                    break
                for result in job():
                    free_slots.acquire()
                    if abandoned.is_set():
                        return
                    results.put((result,))
                    del result  # do not keep it in memory while waiting for the next
            results.put(None)
        except BaseException as error:
            results.put(error)

    try:
        running = _start_threads(work, min(_max_workers(), len(waiting)))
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
                free_slots.release()
                yield item[0]
    finally:
        abandoned.set()
        free_slots.release(WORKERS)


def in_a_thread(work: Callable[[], T]) -> "Future[T]":
    """Run `work` on a new thread, with the caller's context variables (such as a trace's)."""
    future: Future[T] = _new_future()
    _start_threads(partial(copy_context().run, _run_into, future, work), 1)
    return future


def _start_threads(work: Callable[[], None], wanted: int) -> int:
    """Start as many of the threads as the system allows, and return their number."""
    for started in range(wanted):
        try:
            threading.Thread(target=work, daemon=True).start()
        except RuntimeError:
            if not started:
                raise MemoryError from None
            return started
    return wanted


def _max_workers() -> int:
    """Use fewer workers under `ulimit -v`, so that the threads leave memory for the work."""
    if sys.platform == "win32":
        return WORKERS
    import resource

    space, _ = resource.getrlimit(resource.RLIMIT_AS)
    if space == resource.RLIM_INFINITY:
        return WORKERS
    return max(1, min(WORKERS, space // _ADDRESS_SPACE_PER_WORKER))


def _new_future() -> "Future[Any]":
    from concurrent.futures import Future  # it loads `logging`, which an install from git does not

    return Future()


def _run_into(future: "Future[T]", work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)
