"""Splits a shell script into simple commands, well enough to search it.

This is not a full parser, so never use it to conclude that a script is harmless.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from skillsync.review.code.uses import UNKNOWN

_SHARED = r"\\.|\$\(\(|\$\(|`|\"|\$\{[^{}`(\n]{0,200}\}"
_UNQUOTED = re.compile(
    rf"{_SHARED}|\$'(?:[^'\\]|\\.)*+'?|'[^']*+'?|[ \t\r]+|<<<|<<-?|\(\(|[<>]\(|&?>[>|&]?|;;|&&|\|\|"
    r"""|[^\s\\$`"'<>()|&;#]+|.""",
    re.DOTALL,
)
_QUOTED = re.compile(rf'{_SHARED}|[^\\$`"]+|.', re.DOTALL)
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
_QUOTE = re.compile(r"""[ \t]*['"\\]""")
_MAX_NESTING = 50


@dataclass
class Command:
    offset: int = 0
    words: list[str] = field(default_factory=list)  # unquoted, with variables left as written
    reads: list[str] = field(default_factory=list)  # the targets of its redirections
    writes: list[str] = field(default_factory=list)
    variables: list[tuple[int, str]] = field(default_factory=list)  # that it expands, by offset
    is_piped: bool = False  # whether another command's output is its input
    document: tuple[int, int] = (0, 0)  # the span of its here-document


@dataclass
class _Level:
    """The state within one pair of parentheses or backticks."""

    closer: str = ""
    is_data: bool = False  # an array, or arithmetic
    is_quoted: bool = False
    is_pattern: bool = False  # of a `case`
    command: Command = field(default_factory=Command)
    word: list[str] = field(default_factory=list)
    redirection: str = ""
    is_literal: bool = False  # whether that redirection's word is quoted


def split_commands(text: str) -> list[Command]:
    return list(_Splitter(text).commands())


class _Splitter:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._levels = [_Level()]
        self._documents: list[tuple[Command, str, bool]] = []  # to be read after this line

    def commands(self) -> Iterator[Command]:
        while self._position < len(self._text):
            level = self._levels[-1]
            match = (_QUOTED if level.is_quoted else _UNQUOTED).match(self._text, self._position)
            assert match
            self._position = match.end()
            if not (level.command.words or level.word):
                level.command.offset = match.start()
            yield from self._take(level, match[0])
        for level in self._levels:
            yield from self._end_command(level)

    def _take(self, level: _Level, token: str) -> Iterator[Command]:
        if token == '"':
            level.is_quoted = not level.is_quoted
            level.word.append("")
        elif token == level.closer and not (level.is_quoted or level.is_pattern):
            yield from self._end_command(self._levels.pop())
        elif token in ("$(", "`", "$(("):
            self._open(level, token)
        elif token[0] == "\\":
            self._escape(level, token)
        elif token == "$" or token.startswith("${"):
            if name := _VARIABLE.match(self._text, self._position - len(token)):
                level.command.variables.append((name.start(), name[1]))
            level.word.append(token)
        elif level.is_quoted:
            level.word.append(token)
        else:
            yield from self._take_unquoted(level, token)

    def _take_unquoted(self, level: _Level, token: str) -> Iterator[Command]:
        if token.startswith(("'", "$'")):
            level.word.append(token.removeprefix("$")[1:-1])
        elif token == "#" and not level.word:
            self._position = self._end_of_line()
        elif token in ("(", "((", "<(", ">(") and not level.is_pattern:
            self._open(level, token)
        elif token.lstrip("&").startswith(("<", ">")) and not level.is_data:
            if len(level.word) == 1 and level.word[0].isdigit():
                level.word = []
            self._end_word(level)
            level.redirection = token
            level.is_literal = bool(_QUOTE.match(self._text, self._position))
        elif token in ("\n", ";", ";;", "&", "&&", "|", "||", ")"):
            self._end_word(level)
            words = level.command.words
            if "[[" in words[:3] and words[-1] != "]]" and token != "\n":
                return
            is_piped = token == "|" or (level.command.is_piped and not words)
            starts_case = words[:1] == ["case"]
            level.is_pattern |= starts_case
            yield from self._end_command(level)
            level.command.is_piped = is_piped
            if token in (")", ";;"):
                level.is_pattern = token == ";;"
            if token == "\n":
                self._skip_documents()
        elif token.isspace():
            self._end_word(level)
        else:
            level.word.append(token)

    def _escape(self, level: _Level, token: str) -> None:
        if token == "\\\r" and self._text.startswith("\n", self._position):
            self._position += 1
        elif token != "\\\n":
            level.word.append(token[1:])

    def _open(self, level: _Level, token: str) -> None:
        if len(self._levels) >= _MAX_NESTING:
            return
        is_array = token == "(" and bool(level.word) and level.word[-1].endswith("=")
        is_test = "[[" in level.command.words[:3]
        is_data = is_array or token.endswith("((") or (token == "(" and (level.is_data or is_test))
        if token == "(" and not is_array and self._text.startswith(")", self._position):
            self._end_word(level)
            level.command.words = ["function", *level.command.words[-1:]]
        elif token[0] != "(" or is_array:
            level.word.append(UNKNOWN)
        for _ in range(token.count("(") or 1):
            self._levels.append(_Level("`" if token == "`" else ")", is_data))

    def _end_word(self, level: _Level) -> None:
        if not level.word:
            return
        word, level.word = "".join(level.word), []
        redirection, level.redirection = level.redirection, ""
        if redirection in ("<<", "<<-"):
            self._documents.append((level.command, word, level.is_literal))
        elif redirection:
            (level.command.writes if ">" in redirection else level.command.reads).append(word)
        else:
            level.command.words.append(word)
            if word == "esac":
                level.is_pattern = False

    def _end_command(self, level: _Level) -> Iterator[Command]:
        self._end_word(level)
        command, level.command = level.command, Command()
        if level.is_data or level.is_pattern:
            command.words = []
        if command.words or command.writes or command.reads or command.variables:
            yield command

    def _skip_documents(self) -> None:
        for command, last_word, is_literal in self._documents:
            start = end = self._position
            while self._position < len(self._text):
                end, self._position = self._position, self._end_of_line() + 1
                if self._text[end : self._position].strip() == last_word:
                    break
            command.document = start, end
            if not is_literal:
                for name in _VARIABLE.finditer(self._text, start, end):
                    command.variables.append((name.start(), name[1]))
        self._documents = []

    def _end_of_line(self) -> int:
        end = self._text.find("\n", self._position)
        return len(self._text) if end < 0 else end
