"""What the names on a command line mean in a project."""

from collections.abc import Iterable

from skillsync.errors import UsageError, suggestion
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.names import Named, Names, bare_name
from skillsync.workspace.project import Project


def find_declared(project: Project, words: Iterable[str]) -> Named:
    names = project.names
    named = names.find(words)
    if named.unknown:
        raise undeclared(named.unknown[0], names)
    return named


def undeclared(word: str, names: Names) -> UsageError:
    hint = suggestion(bare_name(word), {*names.skills, *names.collections})
    return UsageError(
        f"`{word}` is not declared in {MANIFEST_FILE}", hint=hint or "see `skillsync list`"
    )
