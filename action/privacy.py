"""Keeps private skills out of a public repository's summaries, logs and comments.

A skill's text is shown there only if anyone could read it anyway: the repository has it
committed, or its source gives it to a client with no credentials. Upstream's commit subjects
are in no committed copy, so they are shown only if the source does.
"""

import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Lock, LockEntry
from skillsync.install.audit import find_tracked_paths
from skillsync.reporter import Reporter
from skillsync.review.base import read_base
from skillsync.review.compare import without_text
from skillsync.review.model import NO_COMMITS, SHARED_TEXT, Review, SkillChange
from skillsync.settings import Settings
from skillsync.sources.pool import Sources
from skillsync.sources.source import Request
from skillsync.sources.web.spec import WebSource
from skillsync.workspace.workspace import Workspace

from credentials import job_token
from github import open_api
from runner import read_event

WITHHELD = (
    "withheld: this repository is public, and the skill is neither committed nor from a source "
    "that anyone can read"
)
# What git needs to run and to reach a host. None of these variables can hold a login for the host.
_ANONYMOUS = ("PATH", "SYSTEMROOT", "GIT_SSL_CAINFO", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def redact_private_skills(
    review: Review, workspace: Workspace, settings: Settings, before: str, after: str
) -> Review:
    """In a public repository, remove the text of every private skill from the review.

    `before` and `after` are the commits that the review compares.
    """
    is_public = read_event().get("repository", {}).get("private") is False
    if not (review.skills and is_public):
        return review
    old = {skill.name: skill.old for skill in review.skills if skill.old}
    new = {skill.name: skill.new for skill in review.skills if skill.new}
    uncommitted = [
        *_find_uncommitted(workspace, settings, before, old),
        *_find_uncommitted(workspace, settings, after, new),
    ]
    requests = set()
    for _, entry in uncommitted:
        requests.update(_text_sources(entry))
    for skill in review.with_commits:
        requests.update(_all_text_sources(skill))
    public = _find_public(requests, workspace, settings)
    private = {name for name, entry in uncommitted if not public.issuperset(_text_sources(entry))}
    skills = []
    for skill in review.skills:
        if not public.issuperset(_all_text_sources(skill)):
            skill = replace(skill, commits=NO_COMMITS)
        skills.append(without_text(skill, WITHHELD) if skill.name in private else skill)
    if not private:
        return replace(review, skills=tuple(skills))
    # A finding on shared text quotes that text, which may come from a private skill.
    findings = [finding for finding in review.project_findings if finding.kind != SHARED_TEXT]
    return replace(review, skills=tuple(skills), project_findings=tuple(findings))


def _find_uncommitted(
    workspace: Workspace, settings: Settings, commit: str, entries: Lock
) -> list[tuple[str, LockEntry]]:
    """Return the entries whose SKILL.md is not in the commit, except editable ones."""
    entries = {name: entry for name, entry in entries.items() if not entry.is_editable}
    base = read_base(workspace, commit, settings, Reporter())
    wanted = {name: [SKILL_FILE] for name in entries if base.lock.get(name) == entries[name]}
    committed = base.committed_files(wanted)
    return [(name, entry) for name, entry in entries.items() if name not in committed]


def _all_text_sources(skill: SkillChange) -> list[Request]:
    return [source for entry in skill.entries for source in _text_sources(entry)]


def _text_sources(entry: LockEntry) -> list[Request]:
    """Return where a skill and its patch come from. For git, that is the whole repository."""
    sources = [entry.source]
    if entry.content.patch_from:
        sources.append(entry.content.patch_from.source)
    requests = []
    for source in sources:
        if source.has_history:
            requests.append(Request(source.container or source, "HEAD"))
        else:
            requests.append(Request(source))
    return requests


def _find_public(
    requests: Iterable[Request], workspace: Workspace, settings: Settings
) -> set[Request]:
    """Return the requests whose source anyone can read.

    A web source is public, as it is never sent credentials. A registry is not, as it always is.
    A local source must be committed in this repository. A git source must answer without a login,
    or GitHub's API must say that it is public, since GitHub throttles anonymous clients.
    """
    top = checkout_root(workspace.root)
    public, local_paths, repositories = set(), {}, {}
    for request in requests:
        source = request.source
        if source.local_path is not None:
            path = _archive_or_folder((workspace.root / source.local_path).resolve())
            if checkout_root(path) == top:
                local_paths[request] = path
        elif source.has_history:
            repositories[source.origin] = request
        elif isinstance(source, WebSource):
            public.add(request)

    committed = find_tracked_paths(workspace, local_paths.values(), settings, Reporter())
    public.update(request for request, path in local_paths.items() if path in committed)

    with (
        tempfile.TemporaryDirectory() as home,
        Sources(workspace.root, _anonymous_settings(settings, home), Reporter()) as sources,
    ):
        for origin, answer in sources.versions(dict(repositories)):
            if not isinstance(answer, SkillsyncError):
                public.add(repositories.pop(origin))
    public.update(repositories[url] for url in _public_on_github(repositories))
    return public


def _public_on_github(urls: Iterable[str]) -> list[str]:
    pattern = re.escape(os.environ["GITHUB_SERVER_URL"]) + r"/([\w-]+/[\w.-]+?)(?:\.git)?/?"
    public = []
    with open_api(job_token()) as api:
        for url in urls:
            found = re.fullmatch(pattern, url, re.ASCII)
            with suppress(SkillsyncError):  # what cannot be shown to be public is withheld
                if found and api.is_public(found[1]):
                    public.append(url)
    return public


def _archive_or_folder(path: Path) -> Path:
    """Return the archive that a path leads into, or else the path itself."""
    return next((parent for parent in path.parents if parent.is_file()), path)


def _anonymous_settings(settings: Settings, home: str) -> Settings:
    kept = {name: value for name, value in settings.variables.items() if name.upper() in _ANONYMOUS}
    isolation = {"HOME": home, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "https:http:git"}
    return Settings({**kept, **isolation})
