"""The steps of action.yml. They run on the skillsync of this checkout, so may use its internals."""

import os
import sys
from importlib import import_module

from skillsync.errors import SkillsyncError

from runner import report, trust_the_checkout, trust_the_given_paths


def main(step: str) -> int:
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # on Windows, not the checkout's git.exe
    try:
        trust_the_checkout()
        trust_the_given_paths()
        return int(getattr(import_module(step), step)())
    except (SkillsyncError, OSError) as error:
        return report(error)


sys.exit(main(sys.argv[1]))
