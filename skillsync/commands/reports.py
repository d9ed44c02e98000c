"""`diff` and `export`, which report on a project and change nothing."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from skillsync import __version__
from skillsync.commands.session import find_skills, open_session
from skillsync.content.licences import LicenceFiles, describe_licence
from skillsync.errors import CheckError
from skillsync.escape import one_line
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.reporter import Reporter
from skillsync.resolve.stale import find_stale, require_fresh
from skillsync.review.base import read_base
from skillsync.review.build import review_project
from skillsync.review.commits import add_commits
from skillsync.review.edits import Edits, review_edits
from skillsync.review.model import Review
from skillsync.settings import Settings
from skillsync.sources.client import require_all
from skillsync.store.store import find_licence_files, find_licences
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace

_SEPARATOR = "=" * 80
_NO_TEXT = "Its source has no licence file at this pin."
_UNREADABLE = "(This file is empty, too large, private, or a link that is not followed.)"


def diff(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    base: str,
    only: Collection[str] = (),
    *,
    base_folder: Path | None = None,
) -> Review:
    """Compare the project with a git ref or a lock file. `only` narrows that to some skills."""
    with open_session(workspace, settings, reporter, writes=False) as session:
        project = load_project(workspace)
        earlier = read_base(workspace, base, settings, reporter, base_folder)
        review = review_project(
            project, earlier, base, session.store, session.policy, settings, reporter, only
        )
        return add_commits(review, session.store)


def diff_edits(
    workspace: Workspace, settings: Settings, reporter: Reporter, only: Collection[str] = ()
) -> Edits:
    """Compare the installed copies with the lock. `only` narrows that to some skills."""
    with open_session(workspace, settings, reporter, writes=False) as session:
        project = load_project(workspace)
        if not project.has_lock:
            raise CheckError(f"there is no {LOCK_FILE}", hint="run `skillsync lock`")
        names = find_skills(project, only, project.lock) if only else None
        if find_stale(project, settings, reporter):
            reporter.warn("the lock is behind the manifest; `skillsync lock` brings it up to date")
        return review_edits(project, session.store, reporter, names)


def export_notices(workspace: Workspace, settings: Settings, reporter: Reporter) -> list[str]:
    """A licence that cannot be looked up is an error: no notice may be silently missing."""
    project = load_project(workspace)
    require_fresh(project, settings, reporter)
    lock = project.lock_file.without_editable().skills
    vendored = {name: entry for name, entry in lock.items() if entry.targets != ()}
    with open_session(workspace, settings, reporter, writes=False) as session:
        files = dict(require_all(find_licence_files(session.store, vendored, project.targets)))
    return list(licence_notices(vendored, files))


def export_cyclonedx(
    workspace: Workspace, settings: Settings, reporter: Reporter
) -> dict[str, Any]:
    project = load_project(workspace)
    require_fresh(project, settings, reporter)
    licences = {name: entry.licence for name, entry in project.lock.items()}
    if not project.lock_file.records_licences:
        with open_session(workspace, settings, reporter, writes=False) as session:
            licences = dict(
                require_all(find_licences(session.store, project.lock, project.targets))
            )
    return bill_of_materials(project.lock, licences)


def bill_of_materials(lock: Lock, licences: Mapping[str, str]) -> dict[str, Any]:
    """Return a CycloneDX 1.6 document. It has no time or serial number, so it is reproducible."""
    tool = {"type": "application", "name": "skillsync", "version": __version__}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"tools": {"components": [tool]}},
        "components": [_component(name, lock[name], licences[name]) for name in sorted(lock)],
    }


def licence_notices(lock: Lock, licence_files: Mapping[str, LicenceFiles]) -> Iterator[str]:
    """Yield the lines of the licence notices. A text that several skills share appears once."""
    groups: dict[tuple[tuple[str, bytes], ...], list[str]] = {}
    for name in sorted(licence_files):
        by_path = licence_files[name].files
        files = tuple((posixpath.basename(path), data) for path, data in by_path.items())
        groups.setdefault(files, []).append(name)

    yield "Licence notices for the agent skills that are vendored in this project"
    for files, names in groups.items():
        yield from ("", _SEPARATOR)
        for name in names:
            yield from _skill_heading(name, lock[name], licence_files[name])
        yield _SEPARATOR
        if not files:
            yield from ("", _NO_TEXT)
        for filename, data in files:
            text = data.decode("utf-8-sig", errors="replace").strip("\r\n") or _UNREADABLE
            yield from ("", f"--- {filename} ---", "", *re.split(r"\r\n|[\r\n\f]", text))


def _component(name: str, entry: LockEntry, licence: str) -> dict[str, Any]:
    facts = {
        "source": str(entry.source),
        "revision": entry.revision,
        "published": entry.version.published,
        "collection": entry.collection,
        "upstream": entry.before_patch,
        "patch": entry.patch,
    }
    properties = []
    for key, value in facts.items():
        if value:
            properties.append({"name": f"skillsync:{key}", "value": value})
    content = entry.listing.content.removeprefix("sha256:")
    fields = {
        "type": "library",
        "bom-ref": f"skill:{name}",
        "name": name,
        "version": entry.version.tag or entry.revision or entry.short_revision,
        "description": entry.content.description,
        "scope": "excluded" if entry.targets == () else "required",
        "hashes": [] if entry.is_editable else [{"alg": "SHA-256", "content": content}],
        "licenses": licence and [{"expression": licence}],
        "purl": entry.source.package_url(entry.revision),
        "pedigree": entry.patch and {"patches": [{"type": "unofficial"}]},
        "properties": properties,
    }
    return {key: value for key, value in fields.items() if value}


def _skill_heading(name: str, entry: LockEntry, licence_files: LicenceFiles) -> Iterator[str]:
    licence = licence_files.licence
    facts = {
        "source": str(entry.source),
        "revision": " ".join(filter(None, (entry.version.tag, entry.revision))),
        "licence": describe_licence(licence),
        "stated": "" if licence_files.stated == licence else one_line(licence_files.stated, 2000),
        "modified": "yes, by a patch" if entry.patch else "",
    }
    yield name
    yield from (f"  {key:<8}  {value}" for key, value in facts.items() if value)
