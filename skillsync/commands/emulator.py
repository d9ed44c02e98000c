"""`emulator`."""

from pathlib import Path

from skillsync.emulator.server import Emulator
from skillsync.errors import UsageError
from skillsync.reporter import Reporter


def open_emulator(reporter: Reporter, folder: str, port: int) -> Emulator:
    """A server that listens already, and is yet to be run."""
    if not Path(folder).is_dir():
        raise UsageError(f"`{folder}` is not a folder")
    try:
        return Emulator(Path(folder).resolve(), port, reporter)
    except OSError as error:
        hint = "choose another with --port; 0 takes a free one"
        raise UsageError(f"cannot listen on port {port}: {error.strerror}", hint=hint) from None
