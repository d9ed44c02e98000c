"""Finds what a new version of a script can do that the old one could not."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skillsync.review.code.languages import language_of
from skillsync.review.code.uses import CREDENTIAL_FILE, SECRET_NAME, Kind, Use
from skillsync.review.model import Finding

MESSAGES: dict[Kind, str] = {
    "network": "a script can newly reach the network:",
    "secrets": "a script can newly read credentials or the environment:",
    "eval": "a script can newly run text or data as code:",
    "outside-write": "a script can newly write or delete outside its folder:",
    "process": "a script can newly start a process:",
}
_MAX_QUOTED = 160  # characters
_MAX_LINES = 3


def use_findings(name: str, path: str, old: str, new: str) -> Iterator[Finding]:
    """Yield one finding for each kind of use that is new. `old` is empty for a new script."""
    added = _new_uses(_find_uses(path, old), _find_uses(path, new))
    for kind, message in MESSAGES.items():
        uses = [use for use in added if use.kind == kind]
        if kind == "secrets":
            uses = [use for use in uses if _names_a_secret(use)] or uses
        if uses:
            line = new.count("\n", 0, uses[0].offset) + 1
            subject = f"{path}:{line}: {_code_at(new, uses[0].offset)}"
            yield Finding("high", kind, name, message, subject, path, line)


def _find_uses(path: str, text: str) -> list[Use]:
    """Each language's tables are compiled only once a script needs them."""
    if not text:
        return []
    language = language_of(path, text)
    if language == "python":
        from skillsync.review.code.python import python_uses

        if (uses := python_uses(path, text)) is not None:
            return uses
    if language == "shell":
        from skillsync.review.code.shell import shell_uses

        return list(shell_uses(text))
    from skillsync.review.code.patterns import pattern_uses

    return list(pattern_uses(language, text))


def _new_uses(old: Sequence[Use], new: Sequence[Use]) -> list[Use]:
    """A copy of an old use is not new, nor is one that replaces it with renamed variables."""
    known = {(use.kind, use.what, use.variables) for use in old}
    gone = Counter((use.kind, use.what) for use in old)
    changed = []
    for use in sorted(new, key=lambda each: each.offset):
        if (use.kind, use.what, use.variables) in known:
            gone[use.kind, use.what] -= 1
        else:
            changed.append(use)
    added = []
    for use in changed:
        gone[use.kind, use.what] -= 1
        if gone[use.kind, use.what] < 0:
            added.append(use)
    return added


def _names_a_secret(use: Use) -> bool:
    return bool(SECRET_NAME.search(use.what) or CREDENTIAL_FILE.search(use.what))


def _code_at(text: str, offset: int) -> str:
    """Return the line, and the next if it only opens a call. Of a long one, start at the use."""
    start = text.rfind("\n", 0, offset) + 1
    line, *following = text[start:].split("\n", _MAX_LINES)[:_MAX_LINES]
    code = line.strip()
    for next_line in following:
        if code.endswith(("(", "[", "\\")):
            code = code.removesuffix("\\") + next_line.strip()
    if len(code) > _MAX_QUOTED and len(line[: offset - start].lstrip()) > _MAX_QUOTED // 2:
        code = "..." + line[offset - start :].strip()
    return code if len(code) <= _MAX_QUOTED else code[:_MAX_QUOTED] + "..."
