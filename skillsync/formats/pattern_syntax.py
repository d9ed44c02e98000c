"""Recognises patterns in a syntax that we do not have, and says how to write them here.

Nearly any sign can be part of a skill's name or path. So a pattern is judged only where the skills
on offer are known, and it stands if it matches one. Reading a manifest or a lock never fails here.
"""

import re
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from skillsync.errors import UsageError
from skillsync.formats.collection import find_unmatched, literal_pattern
from skillsync.formats.names import SKILL


class Wording(NamedTuple):
    """Where a pattern was written, and how the user would change it."""

    name: str
    to_negate: str
    to_list: str


INCLUDE = Wording(
    "`include`",
    "put what you do not want in `exclude`, or pass it to --exclude",
    'give each as a pattern of its own: ["a", "b"], or --skill a --skill b',
)
EXCLUDE = Wording(
    "`exclude`",
    "`exclude` has no exceptions: narrow it, or name what you want in `include` or with --skill",
    'give each as a pattern of its own: ["a", "b"], or --exclude a --exclude b',
)
SKILL_FLAG = Wording("--skill", "pass --all --exclude PATTERN", "write --skill a --skill b")
EXCLUDE_FLAG = Wording(
    "--exclude", "choose what you want with --skill", "write --exclude a --exclude b"
)


class _Syntax(NamedTuple):
    sign: str  # a regular expression
    what: str
    advice: str  # with the fields of `Wording`
    is_misread: bool = False  # it matches something else than was meant


_GLOBS = "a glob matches a whole name or path, and has only `*`, `?` and sets such as [a-z]"
_SYNTAXES = (
    _Syntax(r"\A[\s/\\]*\Z|\A\./\Z", "is empty", "leave it out; `*` matches every skill"),
    _Syntax(r"\[\^[^\]]", "negates a set with `^`", "write `[!` for `[^`", is_misread=True),
    _Syntax(r"\[:[a-z]+:\]", "has a POSIX class", "list the signs, as in [0-9]", is_misread=True),
    _Syntax(r"\A!|!\(|\A:(?:!|\^|\(exclude\))", "is a negation", "{to_negate}"),
    _Syntax(r"(?<!\.)[@?*+]\(", "is an extended glob", "{to_list}"),
    _Syntax(
        r"\A\^|\$\Z|[\].)]\+|\\[dws][+{]|\\\.|\(\?|[^\W\d]\.\*|-\.\*|\A\.\*[\w-]|\Are(?:gexp?)?:",
        "is a regular expression",
        _GLOBS,
    ),
    _Syntax(r"\{[^{}]*\}", "has braces", "{to_list}"),
    _Syntax(r"[,;|\n]", "is a list in one string", "{to_list}"),
    _Syntax(r"\A(?:glob|path|name):", "has an unknown prefix", f"leave it out; {_GLOBS}"),
    _Syntax(r"""\A['"]|['"]\Z""", "has quotes inside it", "leave them out"),
    _Syntax(r"\A\s|\s\Z", "starts or ends with a space", "leave it out"),
    _Syntax(r"\A[^/\\ ]+ [^/\\]*\Z", "is a list in one string", "{to_list}"),
    _Syntax(
        r"\[[^\[\]]*\Z",
        "has a `[` that is not closed",
        "close it, or write [[] for the character itself",
    ),
)
_NAME_AS_GLOB = _Syntax(r"[*?]", f"has a wildcard after `{SKILL}`", f"leave `{SKILL}` out")


def has_foreign_syntax(pattern: str) -> bool:
    """Whether it would be refused if it matched no skill."""
    return _find_syntax(pattern) is not None


def pattern_for_name(name: str) -> str:
    """A pattern that stays valid when no skill has this name any more."""
    pattern = literal_pattern(name)
    return SKILL + name if has_foreign_syntax(pattern) else pattern


def find_syntax_errors(
    patterns: Iterable[str], offered: Set[str], wording: Wording
) -> Iterator[tuple[str, UsageError]]:
    """Yield each faulty pattern with its error. `offered` has the skills' names and paths."""
    for pattern in sorted(patterns):
        syntax = _find_syntax(pattern)
        if syntax is None or pattern in offered:
            continue
        if find_unmatched({pattern}, offered) or syntax.is_misread:
            message = f"the pattern `{pattern}` of {wording.name} {syntax.what}"
            if pattern.strip():
                message += ", which skillsync does not support"
            yield pattern, UsageError(message, hint=syntax.advice.format(**wording._asdict()))


def _find_syntax(pattern: str) -> _Syntax | None:
    if pattern.startswith(SKILL) and pattern != SKILL:
        return _NAME_AS_GLOB if re.search(_NAME_AS_GLOB.sign, pattern) else None
    for syntax in _SYNTAXES:
        if re.search(syntax.sign, pattern.removeprefix(SKILL)):
            return syntax
    return None
