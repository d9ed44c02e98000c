"""Runs one step of action.yml: `python action STEP` calls the function STEP in STEP.py.

The steps run on the skillsync of this same checkout, so they may use its internals.
"""

import os
import sys
from importlib import import_module

from skillsync.errors import SkillsyncError

from credentials import sign_in_for_reading
from runner import mark_checkout_safe, report_error, trust_input_paths


def main(step: str) -> int:
    # Otherwise Windows would run a git.exe from the checked-out repository.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        mark_checkout_safe()
        trust_input_paths()
        sign_in_for_reading()
        return int(getattr(import_module(step), step)())
    except (SkillsyncError, OSError) as error:
        return report_error(error)


sys.exit(main(sys.argv[1]))
