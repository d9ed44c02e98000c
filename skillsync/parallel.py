"""Runs jobs that wait on the network side by side.

The threads are daemons, unlike an executor's, so Ctrl-C does not wait for a stalled socket.
"""

import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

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
