"""The errors that skillsync raises, how several are reported at once, and wording for messages.

Code tells errors apart by their class, never by their text.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Self, TypeVar

T = TypeVar("T")

INTERRUPTED = 130  # the exit code after Ctrl-C

# Most severe first. Refused content (3) outranks an unreachable source (4), so that a pipeline
# which retries on 4 does not retry when something was also refused.
_EXIT_CODES_BY_SEVERITY = (3, 2, 4, 1)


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
        """Return a copy that names the skills it concerns."""
        error = type(self)(self.message, hint=self.hint, details=self.details, code=self.code)
        error.skills = skills
        return error

    def add_hint(self, hint: str) -> None:
        separator = " " if self.hint.endswith("?") else "; "
        self.hint = separator.join(filter(None, (self.hint, hint)))

    @property
    def headline(self) -> str:
        return f"{short_list(self.skills)}: {self.message}" if self.skills else self.message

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
    """A download does not match the digest that its source gave for it."""

    code = "digest-mismatch"


class PolicyError(SkillsyncError):
    """A policy does not allow a source, a licence or a version."""

    exit_code = 3
    code = "policy"


class TooYoungError(PolicyError):
    """A version is newer than `min-age` allows. It will be allowed once it is old enough."""


class DeniedError(PolicyError):
    """A `deny` rule covers a skill. Nothing excuses it."""


class TrustError(SkillsyncError):
    """A manifest asks for something that needs the user's consent."""

    exit_code = 3
    code = "untrusted"


class SourceError(SkillsyncError):
    """A source is unreachable or denies access."""

    exit_code = 4


class UnavailableError(SourceError):
    """A whole source is unreachable, so there is no point in trying its other skills."""

    code = "unavailable"


class StalledError(UnavailableError):
    """A source timed out, so trying it again would cost another full timeout."""


class NotFoundError(SourceError):
    """A source answered, but lacks the skill, revision or file."""


class InactiveError(NotFoundError):
    """A source has the revision, but does not serve it. An older one may still be available."""


class Failures:
    """Collects the errors of a run.

    By default, the first step that adds any raises them. With `keep_going` they are saved, for
    `raise_saved` to raise at the end.
    """

    def __init__(self, *, keep_going: bool = False, final_hint: str = "") -> None:
        self._keep_going = keep_going
        self._final_hint = final_hint  # appended to the last hint when the run stops
        self.saved: list[tuple[str, SkillsyncError]] = []  # each with its skill's name, if any
        self._seen: set[tuple[str, str]] = set()  # the name and message of each saved error

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.saved}

    def add(self, errors: Iterable[SkillsyncError]) -> None:
        self.add_named((error.skills[0] if error.skills else "", error) for error in errors)

    def add_named(self, named: Iterable[tuple[str, SkillsyncError]]) -> None:
        if self._keep_going:
            self.save(named)
            return
        try:
            raise_together(error for _, error in named)
        except SkillsyncError as error:
            last = (error, *error.others)[-1]
            last.add_hint(self._final_hint)
            raise

    def save(self, named: Iterable[tuple[str, SkillsyncError]]) -> None:
        """Add errors that do not stop the run, whether or not it keeps going."""
        new = [(name, error) for name, error in named if (name, error.message) not in self._seen]
        self._seen.update((name, error.message) for name, error in new)
        self.saved += new

    def raise_saved(self) -> None:
        raise_together(error for _, error in self.saved)


def attempt(call: Callable[[], T]) -> T | SkillsyncError:
    """Return the call's result, or its error instead of raising it."""
    try:
        return call()
    except SkillsyncError as error:
        return error.about()  # a copy has no traceback, which would keep a download in memory


def most_severe(exit_codes: Iterable[int]) -> int:
    """Return the most severe of some exit codes, or 0 if all are 0."""
    return min(filter(None, exit_codes), key=_EXIT_CODES_BY_SEVERITY.index, default=0)


def raise_together(errors: Iterable[SkillsyncError]) -> None:
    """Raise the most severe of some independent errors, with the rest in its `others`.

    Errors with the same text become one, which names all their skills.
    """
    groups: dict[tuple[object, ...], list[SkillsyncError]] = {}
    for error in sorted(errors, key=_report_order):
        groups.setdefault((error.message, error.details, error.hint), []).append(error)
    merged = []
    for group in groups.values():
        skills: list[str] = []
        for error in group:
            skills += error.skills
        merged.append(group[0].about(*skills))
    if merged:
        first, *others = merged
        first.others = tuple(others)
        raise first


def short_list(names: Sequence[str], limit: int = 5) -> str:
    """Join names as `a, b and 3 more`, for lists that can be long."""
    shown = ", ".join(names[:limit])
    return f"{shown} and {len(names) - limit} more" if len(names) > limit else shown


def first_lines(lines: Sequence[object], limit: int = 20) -> list[str]:
    """Return up to `limit` lines, then one that says how many were left out."""
    shown = list(map(str, lines[:limit]))
    return [*shown, f"and {len(lines) - limit:,} more"] if len(lines) > limit else shown


def plural(number: int, noun: str) -> str:
    """Return a number with its noun, such as `1 skill` or `2 skills`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return `did you mean ...?`, or "" when no known word is close."""
    import difflib

    close = difflib.get_close_matches(word, list(known), n=1)
    return f"did you mean `{close[0]}`?" if close else ""


def _report_order(error: SkillsyncError) -> tuple[int, tuple[str, ...]]:
    return _EXIT_CODES_BY_SEVERITY.index(error.exit_code), error.skills
