"""The command line: the only code that prints or exits."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from skillsync.cli.console import console
from skillsync.errors import INTERRUPTED, SkillsyncError


def main() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8" and sys.platform != "win32":
        # A lock's paths are UTF-8 in any locale. -P keeps the project off the import path.
        python = [sys.executable, "-X", "utf8", "-P", "-m", "skillsync"]
        os.execv(sys.executable, [*python, *sys.argv[1:]])
    if sys.platform == "win32":  # or a `git.exe` in the project would come before PATH
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # undo, as for Ctrl-C
    code = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:  # as under `| head`; Python would complain of it again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()  # or Python would search every object for cycles on its way out
    sys.exit(code)


def run(args: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    console.reset()
    try:
        return _dispatch(args)
    except KeyboardInterrupt:
        console.error(SkillsyncError("interrupted"))
        return INTERRUPTED
    except SkillsyncError as error:
        failure = error
    except BrokenPipeError:
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        hint = "check free space and permissions, then run the command again"
        failure = SkillsyncError(f"{place}{error.strerror or error}", hint=hint)
    except MemoryError:
        failure = SkillsyncError("out of memory")
    console.error(failure)
    return failure.exit_code


def _dispatch(args: Sequence[str]) -> int:
    # Loading typer takes a third of an install that has nothing to do.
    if list(args) in (["install"], ["install", "--locked"], ["install", "--frozen"]):
        from skillsync.cli.restore import restore

        restore(locked=len(args) > 1)
        return 0
    from skillsync.cli.app import dispatch

    return dispatch(args)
