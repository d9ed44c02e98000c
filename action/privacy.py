"""Keeps private skills out of a public repository's summaries, logs and comments.

A skill's text is shown there only if anyone could read it anyway: the repository has it
committed, or its source gives it to a client with no credentials.
"""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Entry, Lock
from skillsync.install.audit import find_committed
from skillsync.reporter import Reporter
from skillsync.review.base import read_base
from skillsync.review.compare import without_text
from skillsync.review.model import SHARED_TEXT, Review
from skillsync.settings import Settings
from skillsync.sources.pool import Sources
from skillsync.sources.source import Want
from skillsync.sources.web.spec import OnTheWeb
from skillsync.workspace.workspace import Workspace

from runner import read_event

WITHHELD = (
    "withheld: this repository is public, and the skill is neither committed nor from a source "
    "that anyone can read"
)
# What git needs to run and to reach a host. None of these signs it in there.
_ANONYMOUS = ("PATH", "SYSTEMROOT", "GIT_SSL_CAINFO", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def fit_to_publish(
    review: Review, workspace: Workspace, settings: Settings, before: str, after: str
) -> Review:
    """`before` and `after` are the commits that the review compares."""
    if not review.skills or read_event().get("repository", {}).get("private") is not False:
        return review
    old = {skill.name: skill.old for skill in review.skills if skill.old}
    new = {skill.name: skill.new for skill in review.skills if skill.new}
    uncommitted = [
        *_uncommitted(workspace, settings, before, old),
        *_uncommitted(workspace, settings, after, new),
    ]
    places = {place for _, entry in uncommitted for place in _places(entry)}
    public = _find_public(places, workspace, settings)
    private = {name for name, entry in uncommitted if not public.issuperset(_places(entry))}
    if not private:
        return review
    skills = [
        without_text(skill, WITHHELD) if skill.name in private else skill for skill in review.skills
    ]
    findings = [finding for finding in review.project_findings if finding.kind != SHARED_TEXT]
    return replace(review, skills=tuple(skills), project_findings=tuple(findings))


def _uncommitted(
    workspace: Workspace, settings: Settings, commit: str, entries: Lock
) -> Iterator[tuple[str, Entry]]:
    base = read_base(workspace, commit, settings, Reporter())
    wanted = {name: [SKILL_FILE] for name in entries if base.lock.get(name) == entries[name]}
    committed = base.committed_files(wanted)
    return ((name, entry) for name, entry in entries.items() if name not in committed)


def _places(entry: Entry) -> list[Want]:
    """Where its text comes from. For a repository, that is the same for all of its skills."""
    sources = [entry.source, *([entry.patch_from.source] if entry.patch_from else [])]
    return [
        Want(source.surroundings or source, "HEAD") if source.has_history else Want(source)
        for source in sources
    ]


def _find_public(places: Iterable[Want], workspace: Workspace, settings: Settings) -> set[Want]:
    """A web source is never sent credentials, and a registry always is."""
    public, folders, repositories = set(), {}, {}
    for place in places:
        source = place.source
        if source.local_path is not None:
            folders[place] = _holder((workspace.root / source.local_path).resolve())
        elif source.has_history:
            repositories[source.origin] = place
        elif isinstance(source, OnTheWeb):
            public.add(place)

    top = checkout_root(workspace.root)
    own = {place: path for place, path in folders.items() if checkout_root(path) == top}
    committed = find_committed(workspace, own.values(), settings, Reporter())
    public.update(place for place, path in own.items() if path in committed)

    with (
        tempfile.TemporaryDirectory() as home,
        Sources(workspace.root, _anonymous(settings, home), Reporter()) as sources,
    ):
        for origin, answer in sources.versions(repositories):
            if not isinstance(answer, SkillsyncError):
                public.add(repositories[origin])
    return public


def _holder(place: Path) -> Path:
    """The archive, for a folder in one."""
    return next((parent for parent in place.parents if parent.is_file()), place)


def _anonymous(settings: Settings, home: str) -> Settings:
    kept = {name: value for name, value in settings.variables.items() if name.upper() in _ANONYMOUS}
    isolation = {"HOME": home, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "https:http:git"}
    return Settings({**kept, **isolation})
