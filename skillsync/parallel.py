"""Runs jobs that wait on the network side by side.

The threads are daemons, unlike an executor's, so Ctrl-C does not wait for a stalled socket.
"""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

WORKERS = 16


def as_ready(jobs: Iterable[Callable[[], Iterable[T]]], workers: int = WORKERS) -> Iterator[T]:
    """Yield what the jobs yield. A job pauses while the caller is behind, which bounds memory."""
    waiting = deque(jobs)
    running = min(workers, len(waiting))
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

    for _ in range(running):
        threading.Thread(target=work, daemon=True).start()
    try:
        while running:
            item = results.get()
            if item is None:
                running -= 1
            elif isinstance(item, BaseException):
                raise item
            else:
                room.release()
                yield item[0]
    finally:
        abandoned.set()
        room.release(workers)
