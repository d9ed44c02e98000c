"""A value that a forked child does not share with its parent."""

import os
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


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
