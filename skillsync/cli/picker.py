"""The menu for choosing among many skills. It is slow to import, so it is loaded only to ask."""

import shutil
import sys
from collections.abc import Sequence

from prompt_toolkit.output import create_output
from questionary import Choice, checkbox
from questionary.prompts.common import InquirerControl

from skillsync.commands.choice import menu_names
from skillsync.escape import escape_invisible, one_line
from skillsync.sources.client import Member


class _BestFirst(InquirerControl):
    """Ranks a search: the stock one puts `pdf` below the rows that only mention it.

    The stock one also shows every row when none matches.
    """

    @property
    def filtered_choices(self) -> list[Choice]:
        word = (self.search_filter or "").lower()
        found = [row for row in self.choices if word in str(row.title).lower()]
        self.found_in_search = bool(found)

        def rank(row: Choice) -> tuple[bool, bool]:
            name = str(row.title).lower().partition("  ")[0]
            return name != word, word not in name

        return sorted(found, key=rank) or [Choice("(no match)")]


def pick(members: Sequence[Member]) -> list[Member]:
    """The search goes by the whole row, so it finds words of a description too."""
    sound = [member for member in members if member.name]
    names = [escape_invisible(name) for name in menu_names(sound)]
    width = min(40, max(map(len, names)))
    room = max(20, shutil.get_terminal_size().columns - 20)
    rows = []
    for name, member in zip(names, sound, strict=True):
        about = escape_invisible(one_line(member.description, 1024))
        rows.append(Choice(f"{name:<{width}}  {about}", member, description=one_line(about, room)))
    broken = len(members) - len(sound)
    question = checkbox(
        f"Which skills? ({broken} broken: see --list)" if broken else "Which skills?",
        rows,
        instruction="(type to search, space to select, enter to add)",
        validate=lambda selected: bool(selected) or "select a skill with space; Ctrl-C gives up",
        use_search_filter=True,
        use_jk_keys=False,
        output=create_output(sys.stderr),
    )
    for control in question.application.layout.find_all_controls():
        if isinstance(control, InquirerControl):
            control.__class__ = _BestFirst  # `checkbox` takes no control of ours
    chosen: list[Member] = question.unsafe_ask()
    return chosen
