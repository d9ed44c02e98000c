"""Everything that skillsync raises: one class per exit code."""

from collections.abc import Iterable, Sequence
from typing import Self

INTERRUPTED = 130  # the exit code after Ctrl-C


class SkillsyncError(Exception):
    """What failed, for which skills, and what to do next."""

    exit_code = 1

    def __init__(
        self, message: str, *, hint: str = "", details: Iterable[str] = (), code: str = ""
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.details = tuple(details)
        self.code = code
        self.skills: tuple[str, ...] = ()
        self.others: tuple[SkillsyncError, ...] = ()

    def about(self, *skills: str) -> Self:
        """A copy that names the skills it concerns."""
        error = type(self)(self.message, hint=self.hint, details=self.details, code=self.code)
        error.skills = skills
        return error

    @property
    def headline(self) -> str:
        return f"{some(self.skills)}: {self.message}" if self.skills else self.message

    def __str__(self) -> str:
        lines = [self.headline, *(f"  {detail}" for detail in self.details)]
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n".join([*lines, *map(str, self.others)])


class CheckError(SkillsyncError):
    """A check found differences, or the user's files are in the way."""


class UsageError(SkillsyncError):
    """A bad argument, setting, manifest or lock."""

    exit_code = 2


class ContentError(SkillsyncError):
    """Content broke a rule or differs from its hash. `code` names the rule."""

    exit_code = 3


class SourceError(SkillsyncError):
    """A source is unreachable or denies access."""

    exit_code = 4


class NotFoundError(SourceError):
    """A source answered, but lacks the skill, revision or file."""


# Refused content comes first: a pipeline that retries on 4 must not retry past a 3.
_GRAVEST_FIRST = (3, 2, 4, 1)


def raise_together(errors: Iterable[SkillsyncError]) -> None:
    """Raise the gravest of some independent failures, with the rest in its `others`."""
    groups: dict[tuple[object, ...], list[SkillsyncError]] = {}
    for error in sorted(errors, key=lambda e: (_GRAVEST_FIRST.index(e.exit_code), e.skills)):
        groups.setdefault((error.message, error.details, error.hint), []).append(error)
    if groups:
        first, *others = (
            group[0].about(*(skill for error in group for skill in error.skills))
            for group in groups.values()
        )
        first.others = tuple(others)
        raise first


def some(names: Sequence[str], most: int = 5) -> str:
    """`a, b and 3 more`, for lists that can be long."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """`did you mean ...?`, or nothing when no known word is close."""
    import difflib

    close = difflib.get_close_matches(word, list(known), n=1)
    return f"did you mean `{close[0]}`?" if close else ""
