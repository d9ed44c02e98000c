"""Turns signals into one `KeyboardInterrupt`, at a moment when it does no harm.

Only the command line calls `listen`. In a program that uses the library, nothing here acts.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Interrupts:
    def __init__(self) -> None:
        self.has_happened = False
        self._is_too_late = False
        self._is_held = False
        self._is_pending = False

    def listen(self) -> None:
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) is not signal.SIG_IGN:  # as under `nohup`
                signal.signal(number, self._on_signal)

    def too_late(self) -> None:
        """The change is made. The next signal lets the run finish, and say so."""
        self._is_too_late = True

    @contextmanager
    def held(self) -> Iterator[None]:
        """For cleaning up: a signal waits until the end of the block."""
        self._is_held = True
        try:
            yield
        finally:
            self._is_held = False
        if self._is_pending:
            self._is_pending = False
            raise KeyboardInterrupt

    def _on_signal(self, *_: object) -> None:
        if self._is_too_late:
            self._is_too_late = False
        elif not self.has_happened:  # a second one, as a closing terminal sends, is ignored
            self.has_happened = True
            if not self._is_held:
                raise KeyboardInterrupt
            self._is_pending = True


interrupts = Interrupts()
