"""Adds skills to a manifest, and takes them out."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillsync.commands.session import Outcome, Session
from skillsync.content.frontmatter import is_spec_name
from skillsync.content.paths import fold, is_folder_name
from skillsync.errors import ContentError, SkillsyncError, UsageError, raise_together
from skillsync.formats.lockfile import Entry, Lock
from skillsync.formats.manifest import DEFAULT_REGISTRY, MANIFEST_FILE, check_name, parse_manifest
from skillsync.formats.manifest_edit import (
    Value,
    new_manifest,
    remove_skills,
    set_registry,
    set_skills,
)
from skillsync.install.plan import Step
from skillsync.resolve.registries import known_registries, table_for
from skillsync.sources.spec import HEAD, LATEST, GitSource, RegistrySource, Source, Want
from skillsync.workspace.project import Project, find_root, load_project, resolve_targets


def load_or_start(root: Path, targets: Sequence[str] = ()) -> Project:
    """The project, with a fresh manifest that is not yet on disk if it has none."""
    if find_root(root) == root:
        return load_project(root)
    return load_project(root, parse_manifest(new_manifest(targets=targets)))


def name_skills(
    session: Session, groups: Sequence[Sequence[Want]], name: str | None = None
) -> dict[str, Entry]:
    """Resolve the candidates of each source, and give each skill its folder name."""
    wants = {want: _label(want.source) for group in groups for want in group}
    if len(set(wants.values())) < len(wants):
        wants = {want: f"{want.source}@{want.requested}".rstrip("@") for want in wants}
    resolved = session.resolver.resolve({label: want for want, label in wants.items()})

    entries: list[Entry] = []
    errors: list[SkillsyncError] = []
    for group in groups:
        namesakes: dict[str, list[Entry]] = {}
        for entry in (resolved[wants[want]] for want in group):
            namesakes.setdefault(session.resolver.skill_name(entry), []).append(entry)
        for shared, copies in namesakes.items():
            if len({copy.listing.content for copy in copies}) > 1:
                errors.append(
                    ContentError(
                        f"several different skills are named `{shared}`",
                        details=sorted(_label(copy.source) for copy in copies),
                        hint="choose one with --skill PATH",
                        code="ambiguous-skill",
                    )
                )
            entries.append(min(copies, key=_plainest_path))
    raise_together(errors)
    if name is not None and len(entries) > 1:
        raise UsageError("--name applies to one skill, and several were given")

    named: dict[str, Entry] = {}
    for entry in entries:
        key = _folder_name(session, entry) if name is None else check_name(name)
        key = unicodedata.normalize("NFC", key)
        if named.setdefault(key, entry) != entry:
            raise _name_taken(key, named[key].source, entry.source)
    return named


def add_skills(
    session: Session,
    project: Project,
    entries: Lock,
    triage: Callable[[Step], Step | None],
    registry: str | None = None,
) -> Outcome:
    declared = project.manifest.skills
    taken = {fold(name): (name, want.source) for name, want in declared.items()}
    text, tables = project.manifest.text, known_registries(project)
    values: dict[str, Value] = {}
    errors = []
    for name, entry in entries.items():
        holder, source = taken.setdefault(fold(name), (name, entry.source))
        if holder != name or not entry.answers(Want(source, entry.requested)):
            errors.append(_name_taken(holder, source, entry.source))
            continue
        table = DEFAULT_REGISTRY
        if isinstance(entry.source, RegistrySource):
            if not declared and "registries" not in text and not registry:
                tables[table] = entry.source.registry  # the first registry is the default one
            table = table_for(entry.source.registry, tables, registry)
            if project.manifest.registries.get(table) != entry.source.registry:
                text = set_registry(text, table, entry.source.registry)
            tables[table] = entry.source.registry
        if name not in declared or not entry.answers(declared[name]):
            values[name] = _declaration(name, entry, table)
    raise_together(errors)
    manifest = parse_manifest(set_skills(text, values) if values else text)
    edited = replace(project, manifest=manifest, targets=resolve_targets(project.root, manifest))
    lock = session.resolver.relock(edited, resolved=entries)
    same = manifest.text == project.manifest.text and (project.root / MANIFEST_FILE).exists()
    return session.sync(edited, lock, None if same else manifest, triage=triage)


def remove(session: Session, project: Project, names: Collection[str]) -> Outcome:
    """Touches no other skill, so it needs no source."""
    try:
        project.require_declared(name for name in names if name not in project.lock)
    except UsageError as error:
        if not project.was_interrupted:  # a killed `remove` may have got as far as the manifest
            raise
        session.reporter.warn(error.message)
    manifest = parse_manifest(remove_skills(project.manifest.text, names))
    lock = {name: entry for name, entry in project.lock.items() if name not in names}
    return session.sync(
        project, lock, manifest, triage=lambda step: step if step.name in names else None
    )


def _declaration(name: str, entry: Entry, table: str) -> Value:
    source = entry.source
    if isinstance(source, RegistrySource):
        if (table, source.id) == (DEFAULT_REGISTRY, name):
            return entry.requested
        fields = {"registry": table, "id": source.id, "revision": entry.requested}
        return _without(fields, {"registry": DEFAULT_REGISTRY, "id": name, "revision": LATEST})
    if isinstance(source, GitSource):
        fields = {"git": source.url, "path": source.path, "ref": entry.requested}
        return _without(fields, {"ref": HEAD})
    return {"path": source.path}


def _without(fields: Mapping[str, str], defaults: Mapping[str, str]) -> Mapping[str, str]:
    return {key: value for key, value in fields.items() if defaults.get(key) != value}


def _label(source: Source) -> str:
    if isinstance(source, RegistrySource):
        return source.id
    return source.url if isinstance(source, GitSource) and source.path == "." else source.path


def _plainest_path(entry: Entry) -> tuple[bool, int, str]:
    """Among equal copies, `skills/x` is likelier the original than `.claude/skills/x`."""
    path = _label(entry.source)
    return bool(re.search(r"(^|/)\.[^./]", path)), path.count("/"), path


def _folder_name(session: Session, entry: Entry) -> str:
    own = session.resolver.skill_name(entry)
    if is_spec_name(own) and is_folder_name(own):
        return own
    last = posixpath.basename(_label(entry.source)).rpartition(":")[2]
    if is_folder_name(fallback := re.sub(r"\.(git|zip|skill)$", "", last, flags=re.IGNORECASE)):
        return fallback
    raise UsageError(f"neither `{own}` nor `{last}` can be a folder name", hint="pass --name")


def _name_taken(name: str, first: Source, second: Source) -> UsageError:
    return UsageError(
        f"two sources would share the folder `{name}`",
        details=[str(first), str(second)],
        hint=f"give the new one another with --name, or take the old one out of {MANIFEST_FILE}",
    )
