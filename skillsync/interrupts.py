"""Turns signals into a single `KeyboardInterrupt`, raised at a moment when that is safe.

Only the command line calls `listen`, so a program that uses the library keeps its own handlers.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Interrupts:
    def __init__(self) -> None:
        self.was_interrupted = False
        self._ignores_next = False
        self._is_deferred = False
        self._is_pending = False

    def listen(self) -> None:
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
            number = getattr(signal, name, None)
            # A signal that is already ignored, as under `nohup`, stays ignored.
            if number and signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._on_signal)

    def ignore_next(self) -> None:
        """Ignore the next signal. The change is committed, so the run should finish and say so."""
        self._ignores_next = True

    def stop_ignoring(self) -> None:
        """The run has said what it did, and goes on to something that the user may want to stop."""
        self._ignores_next = False

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Defer a signal until the end of the block, so that it cannot cut a cleanup short."""
        self._is_deferred = True
        try:
            yield
        finally:
            self._is_deferred = False
        if self._is_pending:
            self._is_pending = False
            raise KeyboardInterrupt

    def _on_signal(self, *_: object) -> None:
        if self._ignores_next:
            self._ignores_next = False
        elif not self.was_interrupted:  # a closing terminal sends a second signal; ignore it
            self.was_interrupted = True
            if not self._is_deferred:
                raise KeyboardInterrupt
            self._is_pending = True


interrupts = Interrupts()
