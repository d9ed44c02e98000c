"""The command line: the only code that prints or exits."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from skillsync.cli.app import dispatch
from skillsync.cli.console import console
from skillsync.errors import INTERRUPTED, SkillsyncError
from skillsync.interrupts import interrupts
from skillsync.settings import Settings


def main() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8" and sys.platform != "win32":
        # A lock's paths are UTF-8 in any locale. -P keeps the project off the import path.
        python = [sys.executable, "-X", "utf8", "-P", "-m", "skillsync"]
        os.execv(sys.executable, [*python, *sys.argv[1:]])
    if sys.platform == "win32":  # otherwise a `git.exe` in the project would come before PATH
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    streams = [
        stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)
    ]
    for stream in streams:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    interrupts.listen()
    gc.set_threshold(200_000)  # starting up makes many objects, and hardly any garbage

    code = run(sys.argv[1:])
    for stream in streams:
        try:
            stream.flush()
        except OSError:  # as under `| head`; Python would fail on it again at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # otherwise Python searches every object for cycles at exit
    sys.exit(code)


def run(args: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    settings = Settings.from_environment()
    console.reset(allows_colour=settings.allows_colour)
    try:
        return dispatch(args, settings) or _report_stdout_error()
    except KeyboardInterrupt:
        console.error(SkillsyncError("interrupted"))
        return INTERRUPTED
    except SkillsyncError as error:
        failure = error
    except OSError as error:
        failure = _explain_os_error(error)
    except MemoryError:
        failure = SkillsyncError("out of memory")
    console.error(failure)
    return failure.exit_code


def _explain_os_error(error: OSError) -> SkillsyncError:
    place = f"{error.filename}: " if error.filename else ""
    check = "free space and permissions"
    if sys.platform == "win32" and isinstance(error, PermissionError):
        check = "that it is not in use or read-only"  # opening a file does not say which
    hint = f"check {check}, then run the command again"
    return SkillsyncError(f"{place}{error.strerror or error}", hint=hint)


def _report_stdout_error() -> int:
    error = console.stdout_error
    if error is None:
        return 0
    if not isinstance(error, BrokenPipeError):  # a closed pipe, as under `| head`, needs no message
        console.error(SkillsyncError(f"cannot write to standard output: {error.strerror}"))
    return 1
