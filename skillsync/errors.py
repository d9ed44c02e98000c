"""Everything that skillsync raises. Its own code tells errors apart by class, never by text."""

from collections.abc import Callable, Iterable, Sequence
from typing import Self, TypeVar

T = TypeVar("T")

INTERRUPTED = 130  # the exit code after Ctrl-C


class SkillsyncError(Exception):
    """What failed, for which skills, and what to do next."""

    exit_code = 1
    code = ""  # a short name for the cause, for other programs

    def __init__(
        self, message: str, *, hint: str = "", details: Iterable[str] = (), code: str = ""
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.details = tuple(details)
        self.code = code or self.code
        self.skills: tuple[str, ...] = ()
        self.others: tuple[SkillsyncError, ...] = ()

    def about(self, *skills: str) -> Self:
        """A copy that names the skills it concerns."""
        error = type(self)(self.message, hint=self.hint, details=self.details, code=self.code)
        error.skills = skills
        return error

    def add_hint(self, hint: str) -> None:
        self.hint = "; ".join(filter(None, (self.hint, hint)))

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


class MergeConflictError(UsageError):
    """A file holds git's conflict markers."""

    code = "conflict"


class ContentError(SkillsyncError):
    """Content broke a rule or differs from its hash. `code` names the rule."""

    exit_code = 3


class DigestError(ContentError):
    """A download is not what its own source says it is."""

    code = "digest-mismatch"


class PolicyError(SkillsyncError):
    """A policy does not allow a source, a licence or a version."""

    exit_code = 3
    code = "policy"


class TooYoungError(PolicyError):
    """It will be allowed, in time."""


class TrustError(SkillsyncError):
    """A manifest asks for something that takes the user's consent."""

    exit_code = 3
    code = "untrusted"


class SourceError(SkillsyncError):
    """A source is unreachable or denies access."""

    exit_code = 4


class UnavailableError(SourceError):
    """A whole source is out of reach, so none of its other skills would fare better."""

    code = "unavailable"


class StalledError(UnavailableError):
    """It took the whole timeout to learn that."""


class NotFoundError(SourceError):
    """A source answered, but lacks the skill, revision or file."""


class InactiveError(NotFoundError):
    """A source has the revision, but does not offer it. An older one may do."""


def attempt(call: Callable[[], T]) -> T | SkillsyncError:
    """The call's result, or its error as a value."""
    try:
        return call()
    except SkillsyncError as error:
        return error.about()  # a copy has no traceback, which would keep a download in memory


# Refused content comes first: a pipeline that retries on 4 must not retry past a 3.
_GRAVEST_FIRST = (3, 2, 4, 1)


def gravest(exit_codes: Iterable[int]) -> int:
    return min(filter(None, exit_codes), key=_GRAVEST_FIRST.index, default=0)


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


class Failures:
    """Stops a run at the first step that has any, or with `keep_going` saves them for its end."""

    def __init__(self, *, keep_going: bool = False, advice: str = "") -> None:
        self._keep_going = keep_going
        self._advice = advice  # ends the last hint of a run that stops
        self.saved: list[tuple[str, SkillsyncError]] = []  # each with its skill's name, if any
        self._seen: set[tuple[str, str]] = set()  # their names and messages

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.saved}

    def add(self, errors: Iterable[SkillsyncError]) -> None:
        self.add_named((error.skills[0] if error.skills else "", error) for error in errors)

    def add_named(self, named: Iterable[tuple[str, SkillsyncError]]) -> None:
        if self._keep_going:
            new = [(name, x) for name, x in named if (name, x.message) not in self._seen]
            self._seen.update((name, error.message) for name, error in new)
            self.saved += new
            return
        try:
            raise_together(error for _, error in named)
        except SkillsyncError as error:
            last = (error, *error.others)[-1]
            last.add_hint(self._advice)
            raise

    def raise_saved(self) -> None:
        raise_together(error for _, error in self.saved)


def some(names: Sequence[str], most: int = 5) -> str:
    """`a, b and 3 more`, for lists that can be long."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def first_lines(lines: Sequence[object], most: int = 20) -> list[str]:
    shown = list(map(str, lines[:most]))
    return [*shown, f"and {len(lines) - most:,} more"] if len(lines) > most else shown


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """`did you mean ...?`, or nothing when no known word is close."""
    import difflib

    close = difflib.get_close_matches(word, list(known), n=1)
    return f"did you mean `{close[0]}`?" if close else ""
