"""The `skillsync-install` hook for pre-commit, run as `python -m skillsync.cli.hook [-C DIR]`.

A failure is printed, but the exit code is 0. Git would take on that of `post-checkout`, and so stop
a script or `git bisect` although the checkout has succeeded.
"""

import os
import sys
from pathlib import Path
from typing import Annotated

from skillsync.cli.console import console
from skillsync.cli.parser import Option, Parameter, split_arguments
from skillsync.cli.project import show_steps
from skillsync.commands.hook import follow_branch
from skillsync.errors import INTERRUPTED, Failures, SkillsyncError, UsageError
from skillsync.interrupts import interrupts
from skillsync.settings import Settings
from skillsync.workspace.workspace import Workspace

_FOLDERS = Parameter("folders", Annotated[list[str], Option("-C")], default=())


def main() -> int:
    try:
        folder = Path(*split_arguments([_FOLDERS], sys.argv[1:]).get("folders", ()))
    except UsageError as error:
        console.error(error)
        return error.exit_code
    if sys.platform == "win32":  # otherwise a `git.exe` on the branch would come before PATH
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    interrupts.listen()

    failures = Failures(keep_going=True)  # one edited skill does not hold the others back
    try:
        settings = Settings.from_environment()
        console.remember_warnings(Workspace(Path(os.path.realpath(folder))), settings)
        if outcome := follow_branch(folder, settings, console, failures):
            show_steps(outcome, dry_run=False, is_complete=not failures.saved)
        failures.raise_saved()
        return 0
    except KeyboardInterrupt:
        console.error(SkillsyncError("interrupted"))
        return INTERRUPTED
    except SkillsyncError as error:
        console.error(error)
    except OSError as error:
        console.error(SkillsyncError(str(error)))
    console.warn("the installed skills may not match this branch until you run `skillsync install`")
    return 0


if __name__ == "__main__":
    sys.exit(main())
