"""Rewrites the looser spellings that `add` and `search` accept into plain options.

`add` takes a pasted `npx skills add` command, and both take several values after one option.
"""

import re
from collections.abc import Sequence

from skillsync.workspace.agents import AGENTS, EVERY_AGENT

_NPX_COMMAND = re.compile(
    r"(npx|bunx|pnpx|pnpm dlx|yarn dlx)( -y| --yes)? skills(@\S+)? (add|install)\b"
)
_IGNORED_NPX_FLAGS = ("--copy", "--full-depth")  # they ask for what skillsync always does
_SKILL_OPTIONS, _AGENT_OPTIONS = ("--skill", "-s"), ("--agent", "-a")
_AGENT_NAMES = frozenset({*EVERY_AGENT, *(agent.name for agent in AGENTS)})


def normalise_arguments(command: str, args: Sequence[str]) -> list[str]:
    return _normalise_add_arguments(args) if command == "add" else _normalise_search_arguments(args)


def _normalise_add_arguments(args: Sequence[str]) -> list[str]:
    """Drop a pasted `npx skills add`, and turn `--skill a b` into `--skill a --skill b`.

    The same goes for `--agent`.
    """
    if pasted := _NPX_COMMAND.match(" ".join(args)):
        words = pasted[0].split()
        if list(args[: len(words)]) == words:
            args = args[len(words) :]
    normalised: list[str] = []
    option = ""  # the one whose values are being listed
    has_source = False
    for index, word in enumerate(args):
        if word == "--":
            return [*normalised, *args[index:]]
        if word.startswith("-"):
            option = word.partition("=")[0]
        elif normalised and normalised[-1] == option:
            pass  # the option's first value
        elif normalised and _is_another_value(option, word, normalised[-1], args, has_source):
            normalised.append(option)
        else:
            has_source = has_source or _looks_like_source(word)
            option = ""
        if word not in _IGNORED_NPX_FLAGS:
            normalised.append(word)
    return normalised


def _normalise_search_arguments(args: Sequence[str]) -> list[str]:
    """Turn `--source a/b c/d` into `--source a/b --source c/d`. A sentence is the query."""
    normalised: list[str] = []
    has_query = bool(args) and not args[0].startswith("-")
    for index, word in enumerate(args):
        if word == "--":
            return [*normalised, *args[index:]]
        follows_a_source = normalised[-2:-1] == ["--source"] or (
            index > 0 and args[index - 1].startswith("--source=")
        )
        if follows_a_source and not word.startswith("-"):
            # With the query still to come, it is at least the last word.
            may_be_query = not has_query and (" " in word or index == len(args) - 1)
            if not may_be_query and (_looks_like_source(word) or "*" in word):
                normalised.append("--source")
        normalised.append(word)
    return normalised


def _is_another_value(
    option: str, word: str, previous: str, args: Sequence[str], has_source: bool
) -> bool:
    if option in _AGENT_OPTIONS:
        return word in _AGENT_NAMES
    if option not in _SKILL_OPTIONS:
        return False
    if _looks_like_source(word):
        return has_source and _are_inner_paths(previous, word)
    return any(map(_looks_like_source, args))


def _are_inner_paths(*words: str) -> bool:
    """Whether each looks like `skills/pdf`: a path within a source, or else OWNER/REPO."""
    return all(re.fullmatch(r"(?!\.\.?/|~)[^/:@#]+/[^:@#]*", word) for word in words)


def _looks_like_source(word: str) -> bool:
    """Whether it looks like a repository, folder or archive. A registry id takes no `--skill`."""
    return re.search(r"[/\\:]|^[.~]|\.(zip|skill|tar\.gz|tgz)$", word, re.IGNORECASE) is not None
