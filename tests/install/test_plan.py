"""The plan for one folder, for each thing that the lock, the receipt and the disk can say."""

from pathlib import Path

import pytest

from skillsync.content.folder import Installed
from skillsync.content.tree import Listing
from skillsync.formats.receipt import render_receipt
from skillsync.install.plan import Action, plan_target
from skillsync.sources.path.spec import PathSource
from skillsync.workspace.targets import Target
from tests.support.forgery import make_entry

TARGET = Target(".skills", Path("nowhere/.skills"))

OLD = Listing({"SKILL.md": "old", "a.md": "a"})
NEW = Listing({"SKILL.md": "new", "a.md": "a"})
NEW_AND_MORE = Listing({**NEW.files, "b.md": "b"})
EDITED = Listing({"SKILL.md": "mine", "a.md": "a"})
ADDED_TO = Listing({**OLD.files, "notes.md": "mine"})
PART = Listing({"SKILL.md": "old"})
OTHER_MODE = Listing(OLD.files, frozenset({"a.md"}))
EMPTY = Listing({})


def entry(listing, description="Brews tea."):
    return make_entry(PathSource("src"), "", "", "", "", description, (), listing)


def receipt(listing, name="tea", by="install", **fields):
    return render_receipt(name, entry(listing, **fields), by)


def damaged(listing, text):
    return Installed(listing, text, has_receipt=True)


A_LINK = Installed(EMPTY, is_folder=False)
LATER_RECEIPT = receipt(OLD).replace(b'"version": 1', b'"version": 2')
CASES = {
    # what is locked, what is on disk, the action, the paths of the edits
    "absent": (OLD, None, Action.WRITE, []),
    "as locked": (OLD, Installed(OLD, receipt(OLD)), Action.KEEP, []),
    "as locked, no receipt": (OLD, Installed(OLD), Action.ADOPT, []),
    "as locked, old receipt": (NEW, Installed(NEW, receipt(OLD)), Action.ADOPT, []),
    "as locked, pulled": (OLD, Installed(OLD, receipt(OLD, by="pull")), Action.ADOPT, []),
    "other description": (OLD, Installed(OLD, receipt(OLD, description="?")), Action.ADOPT, []),
    "an earlier pin": (NEW, Installed(OLD, receipt(OLD)), Action.WRITE, []),
    "an earlier pull": (NEW, Installed(OLD, receipt(OLD, by="pull")), Action.WRITE, []),
    "a file missing": (OLD, Installed(PART, receipt(OLD)), Action.EDITED, ["a.md"]),
    "a mode changed": (OLD, Installed(OTHER_MODE, receipt(OLD)), Action.WRITE, []),
    "edited into the lock's": (NEW_AND_MORE, Installed(NEW, receipt(OLD)), Action.WRITE, []),
    "edited": (OLD, Installed(EDITED, receipt(OLD)), Action.EDITED, ["SKILL.md"]),
    "edited, new pin": (NEW, Installed(EDITED, receipt(OLD)), Action.EDITED, ["SKILL.md"]),
    "added to": (OLD, Installed(ADDED_TO, receipt(OLD)), Action.EDITED, ["notes.md"]),
    "the user's own": (OLD, Installed(EDITED), Action.FOREIGN, []),
    "a copy of another": (NEW, Installed(OLD, receipt(OLD, name="pie")), Action.FOREIGN, []),
    "a damaged receipt": (NEW, damaged(OLD, receipt(OLD)[:-9]), Action.EDITED, ["SKILL.md"]),
    "an empty receipt": (NEW, damaged(OLD, b""), Action.EDITED, ["SKILL.md"]),
    "a later format": (NEW, damaged(OLD, LATER_RECEIPT), Action.EDITED, ["SKILL.md"]),
    "a link": (OLD, A_LINK, Action.FOREIGN, []),
    "an empty folder": (OLD, Installed(EMPTY), Action.WRITE, []),
    "unlocked": (None, Installed(OLD, receipt(OLD)), Action.PRUNE, []),
    "unlocked, a file missing": (None, Installed(PART, receipt(OLD)), Action.PRUNE, []),
    "unlocked, edited": (None, Installed(EDITED, receipt(OLD)), Action.EDITED, ["SKILL.md"]),
    "unlocked, pulled": (None, Installed(OLD, receipt(OLD, by="pull")), None, []),
    "unlocked, a copy of another": (None, Installed(OLD, receipt(OLD, name="pie")), None, []),
    "unlocked, the user's own": (None, Installed(EDITED), None, []),
}


@pytest.mark.parametrize(("locked", "found", "action", "edits"), CASES.values(), ids=CASES)
def test_the_action_for_a_folder(locked, found, action, edits):
    wanted = {"tea": entry(locked)} if locked else {}
    steps = plan_target(TARGET, wanted, {"tea": found} if found else {})
    planned = [(step.action, [edit.path for edit in step.edits], step.entry) for step in steps]
    assert planned == ([(action, edits, wanted.get("tea"))] if action else [])


def test_pull_keeps_only_its_own_copy():
    actions = [
        plan_target(
            TARGET, {"tea": entry(OLD)}, {"tea": Installed(OLD, receipt(OLD, by=by))}, "pull"
        )
        for by in ("pull", "install")
    ]
    assert [step.action for [step] in actions] == [Action.KEEP, Action.ADOPT]
