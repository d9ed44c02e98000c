"""Edits the manifest to match the resolver's results."""

from collections.abc import Iterable, Sequence, Set

from skillsync.formats.lockfile import LockFile
from skillsync.formats.manifest_edit import remove_override
from skillsync.resolve.model import Gone, Missing, Pinned, Resolved, Result
from skillsync.workspace.declare import edit_patches, set_paths, undeclare
from skillsync.workspace.project import Project


def record_results(
    project: Project,
    lock: LockFile,
    results: Iterable[Result],
    pruned: Sequence[Missing],
    released: Set[str],
) -> Project:
    """Write down what the results imply: moves, merged patches, ended holds, and what is pruned."""
    paths, patch_edits, unheld = {}, {}, []
    for result in results:
        if not (isinstance(result, Pinned) and result.name in lock.skills):
            continue
        if result.name in released and not isinstance(result, Gone):
            unheld.append(result.name)
        if result.patch_edit:
            patch_edits[result.name] = result.patch_edit
        declared, source = project.manifest.skills.get(result.name), result.entry.source
        has_moved = declared and declared.source != source and declared.source.is_sibling(source)
        if has_moved and isinstance(result, Resolved):
            paths[result.name] = source.path_in_container
    if patch_edits:
        project = edit_patches(project, lock.skills, patch_edits)
    if paths:
        project = set_paths(project, paths)
    if held := [name for name in unheld if project.manifest.overrides_of(name).hold]:
        project = project.with_manifest(remove_override(project.manifest.text, "hold", held))
    return undeclare(project, *_names_by_kind(pruned)) if pruned else project


def _names_by_kind(missing: Iterable[Missing]) -> tuple[set[str], set[str]]:
    """The names of the skills, and of the collections."""
    skills, collections = set[str](), set[str]()
    for item in missing:
        (collections if item.is_collection else skills).add(item.name)
    return skills, collections
