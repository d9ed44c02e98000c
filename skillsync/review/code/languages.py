"""Tells a script's language from its name and its `#!` line."""

import posixpath
import re
from typing import Literal, TypeAlias

Language: TypeAlias = Literal["python", "shell", "javascript", "powershell", "other"]

_SUFFIXES: dict[Language, str] = {
    "python": ".py .pyw .pth",
    "shell": ".sh .bash .zsh .ksh .fish .command makefile dockerfile justfile",
    "javascript": ".js .cjs .mjs .jsx .ts .cts .mts .tsx",
    "powershell": ".ps1 .psm1 .bat .cmd",
}
_INTERPRETERS: dict[Language, str] = {
    "python": r"(?:python|pypy)[\d.]*|uv",
    "shell": r"(?:ba|da|z|k|fi)?sh",
    "javascript": r"node|deno|bun|tsx|ts-node",
    "powershell": r"pwsh|powershell",
}
_SHEBANG = re.compile(r"#![ \t]*(?:(?:/usr)?/bin/env[ \t]+(?:-S[ \t]*)?)?(\S*)")


def language_of(path: str, text: str) -> Language:
    """The `#!` line decides, if there is one."""
    if shebang := _SHEBANG.match(text):
        return language_run_by(posixpath.basename(shebang[1]))
    return language_by_name(path)


def language_by_name(path: str) -> Language:
    stem, suffix = posixpath.splitext(posixpath.basename(path).lower())
    for language, suffixes in _SUFFIXES.items():
        if (suffix or stem) in suffixes.split():
            return language
    return "other"


def language_run_by(program: str) -> Language:
    for language, pattern in _INTERPRETERS.items():
        if re.fullmatch(pattern, program):
            return language
    return "other"
