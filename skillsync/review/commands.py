"""Finds commands that install software, and those that run as a skill loads."""

import re
from collections.abc import Iterator

_INSTALLERS = r"""
    (?:npm|pnpm|bun)\ +(?:(?:-g|--global)\ +)?(?:install|i|add|dlx)
  | yarn\ +(?:global\ +add|add|dlx)
  | npx\ +(?:-y\ +)?skills(?:@\w+)?\ +add
  | npx | bunx | uvx | pipx\ +run | uv\ +(?:add|tool\ +install)
  | (?:pip3?|pipx|brew|cargo|gem|go|conda|winget|choco|scoop|snap|dnf|yum)\ +install
  | apt(?:-get)?\ +(?:-y\ +)?install | (?:apk|poetry)\ +add
  | (?:gcloud\ +components|dotnet\ +tool|gh\ +extension)\ +install
  | (?:gemini\ +extensions|claude\ +plugin)\ +install
  | (?:claude|codex|gemini)\ +mcp\ +add
"""
_INSTALL = re.compile(rf"\b(?:{_INSTALLERS})(?=[ \t]([^\n`;&|#()<]{{0,300}}))", re.VERBOSE)
# Each installer holds one of these. Looking for them first spares most texts the pattern.
_SIGNS = ("install", " add", " i ", "npx", "bunx", "uvx", "dlx", "pipx")
_RUNNERS = ("npx", "bunx", "uvx", "pipx run")
_PROSE = """
    a after and are as before but can command does first for if in is on or so that the then to
    when which will with - – —
"""  # noqa: RUF001
_WORDS_OF_PROSE = frozenset(_PROSE.split())

# Claude Code looks for these anywhere in a SKILL.md, in code blocks too.
_INLINE = re.compile(r"(?<![^\s\ufeff])!`([^`]+)`")
_FENCED = re.compile(r"(?:```|~~~)!(.*?)(?:```|\Z)", re.DOTALL)


def install_commands(text: str) -> Iterator[str]:
    """Each command without the prose around it. One that names nothing to install is left out."""
    if not any(sign in text for sign in _SIGNS):
        return
    for command in _INSTALL.finditer(text.replace("\\\n", " ")):
        installer = " ".join(command[0].split())
        arguments = list(_arguments(command[1], only_one=installer in _RUNNERS))
        if not all(argument.startswith("-") for argument in arguments):
            yield " ".join([installer, *arguments])


def _arguments(rest: str, *, only_one: bool) -> Iterator[str]:
    for word in rest.split():
        if word in _WORDS_OF_PROSE:
            return
        if argument := word.strip("\"'*").rstrip(".,:\"'"):
            yield argument
        if word.endswith((".", ",", ":")) or (only_one and not word.startswith("-")):
            return


def load_commands(text: str) -> Iterator[str]:
    for pattern in (_INLINE, _FENCED):
        yield from (command.strip() for command in pattern.findall(text))
