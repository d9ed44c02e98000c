"""Puts the arguments of `npx skills add` into the form that the parser reads. Pure."""

import re
from collections.abc import Sequence

from skillsync.workspace.agents import AGENTS, EVERY_AGENT

_NPX = re.compile(r"(npx|bunx|pnpx|pnpm dlx|yarn dlx)( -y| --yes)? skills(@\S+)? (add|install)\b")
_ALWAYS_SO = ("--copy", "--full-depth")
_SKILL, _AGENT = ("--skill", "-s"), ("--agent", "-a")
_AGENT_NAMES = frozenset({*EVERY_AGENT, *(agent.name for agent in AGENTS)})


def plain_arguments(args: Sequence[str]) -> list[str]:
    """For what follows `add`. There, `--skill a b` and `--agent a b` each take several words."""
    if pasted := _NPX.match(" ".join(args)):
        words = pasted[0].split()
        args = args[len(words) :] if list(args[: len(words)]) == words else args
    plain: list[str] = []
    option = ""  # the one whose values are being listed
    for at, word in enumerate(args):
        if word == "--":
            return [*plain, *args[at:]]
        if word.startswith("-"):
            option = word.partition("=")[0]
        elif plain and plain[-1] != option and _is_another_value(option, word, args):
            plain.append(option)
        elif not (plain and plain[-1] == option):
            option = ""
        if word not in _ALWAYS_SO:
            plain.append(word)
    return plain


def _is_another_value(option: str, word: str, args: Sequence[str]) -> bool:
    if option in _AGENT:
        return word in _AGENT_NAMES
    return option in _SKILL and not _is_a_place(word) and any(map(_is_a_place, args))


def _is_a_place(word: str) -> bool:
    """As a repository, folder or archive is written. A registry's id cannot go with `--skill`."""
    return re.search(r"[/\\:]|^[.~]|\.(zip|skill)$", word, re.IGNORECASE) is not None
