"""The command line: the only code that prints or exits."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from skillsync.cli.console import console
from skillsync.errors import INTERRUPTED, Failures, SkillsyncError
from skillsync.interrupts import interrupts
from skillsync.settings import Settings

_PLAIN_INSTALLS = (["install"], ["install", "--locked"], ["install", "--frozen"])


def main() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8" and sys.platform != "win32":
        # A lock's paths are UTF-8 in any locale. -P keeps the project off the import path.
        python = [sys.executable, "-X", "utf8", "-P", "-m", "skillsync"]
        os.execv(sys.executable, [*python, *sys.argv[1:]])
    if sys.platform == "win32":  # or a `git.exe` in the project would come before PATH
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    streams = [each for each in (sys.stdout, sys.stderr) if isinstance(each, io.TextIOWrapper)]
    for stream in streams:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    interrupts.listen()
    gc.set_threshold(50_000)  # starting up makes many objects, and hardly any garbage

    code = run(sys.argv[1:])
    for stream in streams:
        try:
            stream.flush()
        except OSError:  # as under `| head`; Python would fail on it again on its way out
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # or Python would search every object for cycles on its way out
    sys.exit(code)


def run(args: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    settings = Settings.from_environment()
    console.reset(allows_colour=settings.allows_colour)
    try:
        return _dispatch(args, settings) or _report_lost_result()
    except KeyboardInterrupt:
        console.error(SkillsyncError("interrupted"))
        return INTERRUPTED
    except SkillsyncError as error:
        failure = error
    except OSError as error:
        failure = _explain(error)
    except MemoryError:
        failure = SkillsyncError("out of memory")
    console.error(failure)
    return failure.exit_code


def _dispatch(args: Sequence[str], settings: Settings) -> int:
    # Loading typer takes a third of an install that has nothing to do.
    if list(args) in _PLAIN_INSTALLS:
        from skillsync.cli.project import find_workspace, show_steps
        from skillsync.commands.install import install

        workspace = find_workspace(settings)
        outcome = install(workspace, settings, console, locked=len(args) > 1, failures=Failures())
        show_steps(outcome, dry_run=False)
        return 0
    from skillsync.cli.app import dispatch

    return dispatch(args, settings)


def _explain(error: OSError) -> SkillsyncError:
    place = f"{error.filename}: " if error.filename else ""
    check = "free space and permissions"
    if sys.platform == "win32" and isinstance(error, PermissionError):
        check = "that it is not in use or read-only"  # opening a file does not say which
    hint = f"check {check}, then run the command again"
    return SkillsyncError(f"{place}{error.strerror or error}", hint=hint)


def _report_lost_result() -> int:
    lost = console.lost_result
    if lost is None:
        return 0
    if not isinstance(lost, BrokenPipeError):  # a reader that has seen enough needs no message
        console.error(SkillsyncError(f"cannot write to standard output: {lost.strerror}"))
    return 1
