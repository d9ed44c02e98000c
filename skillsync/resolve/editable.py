"""Takes the content out of the entries of editable skills.

Until this step, such a skill is resolved and checked like any other folder.
"""

from skillsync.content.lint import LintKind
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import UsageError
from skillsync.formats.entry import LockEntry
from skillsync.resolve.model import Pinned, Resolution, Resolved, Result, Unchanged, failed
from skillsync.workspace.project import Project

_LINTS_OF_A_COPY = (LintKind.PRIVATE_FILES, LintKind.FILES_DROPPED)  # a link leaves nothing behind


def unpin_editable(resolution: Resolution) -> Resolution:
    results: list[Result] = []
    for result in resolution.results:
        if isinstance(result, Pinned):
            is_editable = result.requirement.overrides.editable or result.entry.is_editable
            result = _unpin(result, resolution.project) if is_editable else result
        results.append(result)
    return resolution._replace(results=results)


def _unpin(result: Pinned, project: Project) -> Result:
    source = result.entry.source
    if source.local_path is None:  # a command that resolves nothing has kept an earlier pin
        return result
    entry = LockEntry.editable(source, result.entry.overrides, result.entry.licence)
    if not (isinstance(result, Resolved) and result.download):
        return result._replace(entry=entry)
    if not (project.root / source.local_path / SKILL_FILE).is_file():
        message = f"`{source.local_path}` cannot be editable: it is no folder with a {SKILL_FILE}"
        return failed(result.requirement, UsageError(message))
    if entry == project.lock.get(result.name):
        return Unchanged(result.requirement, entry)
    lints = [lint for lint in result.download.lints if lint.kind not in _LINTS_OF_A_COPY]
    download = result.download._replace(lints=lints, ignored_paths=())
    return result._replace(entry=entry, download=download)
