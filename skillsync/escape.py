"""Keeps text from a skill, registry or manifest inert and in plain sight."""

import re
import unicodedata
from itertools import groupby

_NOT_PLAIN = re.compile(r"[^\t\x20-\x7e]+")
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
# One selector or joiner after a non-ASCII character shapes an emoji or a script; so does the pair.
_SHAPING = ("\ufe0e", "\ufe0f", "\u200c", "\u200d", "\ufe0f\u200d")
# CI runners obey `::command` at the start of a log line, and `##[command]` anywhere in one.
_LOG_COMMAND = re.compile(r"^(\s*):(?=:)|(?<=##)\[|(?<=##vso)\[", re.MULTILINE)


def is_invisible(char: str) -> bool:
    """Whether a character steers the display, or takes no room on it."""
    return (
        unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        or "\ufe00" <= char <= "\ufe0f"
        or "\U000e0000" <= char <= "\U000e0fff"
        or char in _BLANK_LETTERS
    )


def code_points(text: str) -> str:
    return " ".join(f"U+{ord(char):04X}" for char in text)


def visible(text: str, spelling: str = "<U+{:04X}>") -> str:
    """One line of text, with each invisible character spelt out."""

    def spell(match: re.Match[str]) -> str:
        parts: list[str] = []
        for hidden, chars in groupby(match[0], is_invisible):
            run = "".join(chars)
            keycap = run == "\ufe0f" and match[0].startswith("\ufe0f\u20e3")
            if hidden and not (keycap or (parts and run in _SHAPING)):
                run = "".join(spelling.format(ord(char)) for char in run)
            parts.append(run)
        return "".join(parts)

    return _NOT_PLAIN.sub(spell, text)


def one_line(text: str, most: int = 200) -> str:
    """Prose with its line breaks folded, cut to length."""
    text = re.sub(r"[ \t\r\n]+", " ", text).strip()
    return text if len(text) <= most else text[: most - 3] + "..."


def without_log_commands(text: str) -> str:
    return _LOG_COMMAND.sub(lambda m: f"{m[1] or ''}<{code_points(m[0][-1])}>", text)


def inert(line: str) -> str:
    """One line that can steer neither a terminal nor a CI runner."""
    return without_log_commands(visible(line))


# JOINED shell:
# Commands for messages. Whatever a name holds, they can be pasted, and do what they say.


def command_line(start: str, *operands: str, options: str = "") -> str:
    """`start` and `options` are our own words. The operands may be anyone's."""
    quoted = [quote(operand) for operand in operands]
    if any(operand.startswith("-") for operand in operands):
        words = [start, options, "--", *quoted]
    else:
        words = [start, *quoted, options]
    return " ".join(filter(None, words))


def quote(word: str) -> str:
    """For a POSIX shell. PowerShell reads single quotes in the same way."""
    import shlex

    return shlex.quote(word)
