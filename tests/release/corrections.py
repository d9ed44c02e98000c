"""The recorded steps whose results were wrong. Each has its right result and the reason."""

from typing import NamedTuple


class Correction(NamedTuple):
    run: str
    recorded_exit: int
    exit: int
    ends_the_story: bool = False  # the steps after it start from the wrong result
    instead: tuple[str, ...] = ()  # the commands that the changelog says to run


CORRECTIONS = {
    # A deleted file was put back without a word.
    "edits_and_force": [Correction("install", 0, 0, instead=("install --force",))],
    # Any folder could be a target.
    "offline_and_the_cache": [
        Correction("install --offline", 0, 0, instead=("trust second", "install --offline"))
    ],
    # With --name, adding a skill again dropped its ref without a word.
    "git_refs": [
        Correction(
            "add acme/skills --skill pie --name tag",
            0,
            0,
            instead=("add acme/skills --skill pie --name tag --ref HEAD",),
        )
    ],
    # The name of a skill that is declared in a second registry was looked up in the default one.
    "registry_tables": [Correction("add pie", 2, 0)],
    # One skill that had moved or gone stopped the updates of all the others.
    "git_upstream_moves": [
        Correction("outdated --json", 4, 0),
        Correction("update", 4, 0, ends_the_story=True),
    ],
    "revisions_replaced_and_deleted": [
        Correction("outdated --json", 4, 0),
        Correction("update", 4, 0),
    ],
}
