"""Escapes untrusted text, from a skill, a registry or a manifest, before it is shown.

Such text must not hide from the reader, control a terminal or a CI runner, or change the meaning
of a shell command that a message suggests.
"""

import re
import unicodedata
from itertools import groupby

_NOT_PLAIN = re.compile(r"[^\t\x20-\x7e]+")
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
# After a non-ASCII character, these variation selectors and joiners shape an emoji or a script.
_SHAPING = ("\ufe0e", "\ufe0f", "\u200c", "\u200d", "\ufe0f\u200d")
# CI runners obey `::command` at the start of a log line, and `##[command]` anywhere in one.
_LOG_COMMAND = re.compile(r"^(\s*):(?=:)|(?<=##)\[|(?<=##vso)\[", re.MULTILINE)


def is_invisible(char: str) -> bool:
    """Whether a character controls the display, or takes up no space on it."""
    return (
        unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        or "\ufe00" <= char <= "\ufe0f"
        or "\U000e0000" <= char <= "\U000e0fff"
        or char in _BLANK_LETTERS
    )


def code_points(text: str) -> str:
    return " ".join(f"U+{ord(char):04X}" for char in text)


def escape_invisible(text: str, spelling: str = "<U+{:04X}>") -> str:
    """Return one line of text, with each invisible character written in the `spelling` format.

    Those that shape an emoji or a script are left alone.
    """

    def escape_match(match: re.Match[str]) -> str:
        parts: list[str] = []
        for is_hidden, chars in groupby(match[0], is_invisible):
            run = "".join(chars)
            is_keycap = run == "\ufe0f" and match[0].startswith("\ufe0f\u20e3")
            shapes_previous = bool(parts) and run in _SHAPING
            if is_hidden and not (is_keycap or shapes_previous):
                run = "".join(spelling.format(ord(char)) for char in run)
            parts.append(run)
        return "".join(parts)

    return _NOT_PLAIN.sub(escape_match, text)


def one_line(text: str, limit: int = 200) -> str:
    """Collapse whitespace and line breaks, and cut the text to `limit` characters."""
    text = re.sub(r"[ \t\r\n]+", " ", text).strip()
    return text if len(text) <= limit else text[: limit - 3] + "..."


def escape_for_log(line: str) -> str:
    """Escape a line so that it can control neither a terminal nor a CI runner."""
    return _escape_log_commands(escape_invisible(line))


def command_line(start: str, *operands: str, options: str = "") -> str:
    """Build a command for a message, which is safe to paste into a shell.

    `start` and `options` are our own text and are not quoted. The operands are untrusted.
    """
    quoted = [quote(operand) for operand in operands]
    if any(operand.startswith("-") for operand in operands):
        words = [start, options, "--", *quoted]
    else:
        words = [start, *quoted, options]
    return " ".join(filter(None, words))


def quote(word: str) -> str:
    """Quote a word for a POSIX shell. PowerShell reads single quotes in the same way."""
    import shlex

    return shlex.quote(word)


def _escape_log_commands(text: str) -> str:
    def escape_last_char(match: re.Match[str]) -> str:
        indent = match[1] or ""
        return f"{indent}<{code_points(match[0][-1])}>"

    return _LOG_COMMAND.sub(escape_last_char, text)
