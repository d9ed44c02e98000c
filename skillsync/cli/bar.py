"""The progress bar. It is drawn only on request, and a terminal that has hung up is no error."""

from contextlib import suppress

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from skillsync.escape import visible


class Bar:
    def __init__(self, verb: str, total: int) -> None:
        self._progress = Progress(
            verb,
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
        )
        self._task = self._progress.add_task("", total=total)

    def advance(self, name: str) -> None:
        self._progress.update(self._task, advance=1, description=visible(name))

    def show(self) -> None:
        with suppress(OSError):
            self._progress.start()
            self._progress.refresh()

    def hide(self) -> None:
        if self._progress.live.is_started:
            with suppress(OSError):
                self._progress.stop()
