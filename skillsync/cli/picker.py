"""Choosing among many skills on a terminal. Importing this takes a fifth of a second."""

import shutil
import sys
from collections.abc import Sequence

import questionary
from prompt_toolkit.output import create_output

from skillsync.resolve.choice import menu_names
from skillsync.sources.client import Member
from skillsync.visible import one_line, visible


def pick(members: Sequence[Member]) -> list[Member]:
    """The search goes by the whole row, so it finds words of a description too."""
    names = [visible(name) for name in menu_names(members)]
    width = min(40, max(map(len, names)))
    columns = shutil.get_terminal_size().columns
    choices = []
    for name, member in zip(names, members, strict=True):
        about = visible(one_line(member.description, 1024))
        choices.append(
            questionary.Choice(
                f"{name:<{width}}  {about}",
                value=member,
                description=one_line(about, max(20, columns - 20)) or None,
                disabled=None if member.name else "broken",
            )
        )
    chosen: list[Member] = questionary.checkbox(
        "Which skills?",
        choices,
        instruction="(type to search, space to select, enter to add)",
        validate=lambda selected: bool(selected) or "select a skill with space; Ctrl-C gives up",
        use_search_filter=True,
        use_jk_keys=False,
        output=create_output(sys.stderr),
    ).unsafe_ask()
    return chosen
