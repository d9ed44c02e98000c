"""Puts resolved skills into a project's manifest. Nothing is written yet."""

from collections.abc import Mapping

from skillsync.content.paths import fold
from skillsync.errors import raise_together
from skillsync.formats.manifest import parse_manifest
from skillsync.formats.manifest_edit import set_registry, set_skills
from skillsync.resolve.naming import name_taken
from skillsync.resolve.wants import Resolved
from skillsync.sources.registry.tables import Registries
from skillsync.workspace.project import Project
from skillsync.workspace.targets import resolve_targets


def declare(project: Project, skills: Mapping[str, Resolved], registries: Registries) -> Project:
    declared = project.manifest.skills
    holders = {fold(name): (name, want.source) for name, want in declared.items()}
    declarations, errors = {}, []
    for name, skill in skills.items():
        entry = skill.entry
        holder, source = holders.setdefault(fold(name), (name, entry.source))
        if holder != name or not source.matches(entry.source):
            errors.append(name_taken(holder, source, entry.source))
            continue
        declaration = entry.source.declare(name, entry.requested, registries)
        if name not in declared or not entry.matches(declared[name]):
            declarations[name] = declaration
    raise_together(errors)

    text = project.manifest.text
    for table, registry in registries.needed.items():
        text = set_registry(text, table, registry)
    if declarations:
        text = set_skills(text, declarations)
    manifest = parse_manifest(text)
    return project._replace(manifest=manifest, targets=resolve_targets(project.workspace, manifest))
