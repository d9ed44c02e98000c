"""Tells whether a copy that `npx skills` made is untouched, and which version it is.

Its locks record a hash of the skill's folder, but no commit. So a copy is compared with the
source's current version, and then with the repository's history.
"""

import hashlib
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillsync.commands.session import Session
from skillsync.content.folder import NOT_A_FILE, inspect
from skillsync.content.paths import IGNORE_FILE, installed_path, is_dropped
from skillsync.content.tree import Listing
from skillsync.errors import NotFoundError, SkillsyncError
from skillsync.install.attributes import ATTRIBUTES_FILE
from skillsync.limits import MAX_UNPACKED
from skillsync.patches.parse import blob_id
from skillsync.resolve.model import Requirement, Resolved
from skillsync.resolve.versions import read_skills
from skillsync.sources.client import Client
from skillsync.sources.git.client import GitClient
from skillsync.sources.source import Pin, Request

# Releases of `npx skills` have left these out of their copies.
_NOT_COPIED = re.compile(r"(.*/)?(metadata\.json|README\.md|[_.][^/]*(/.*)?)")
_GITS_FILES = (IGNORE_FILE, ATTRIBUTES_FILE)
_MAX_FETCHES = 3  # for one copy
# The order of ASCII in JavaScript's `localeCompare`, which ignores case at first.
_COLLATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"


class Copy(NamedTuple):
    name: str
    folder: Path  # with links resolved
    place: Request  # the source that the old lock names
    paths: Sequence[str]  # where the skill was in that source, and where it is now


def find_edits(folder: Path, source: Listing) -> list[str]:
    """Return the paths that a person has changed. Git may have converted line ends and modes."""
    found = inspect(folder, listed=source.files).listing
    edits = []
    for kind, path in source.differences(found):
        if kind == "mode" or posixpath.basename(path) in _GITS_FILES:
            continue
        if kind == "missing" and _NOT_COPIED.fullmatch(path):
            continue
        if kind == "modified" and found.files[path] != NOT_A_FILE:
            hashes = (hashlib.sha256(data).hexdigest() for data in _spellings(folder / path))
            if source.files[path] in hashes:
                continue
        edits.append(path)
    return edits


def find_versions(
    session: Session, copies: Sequence[Copy], current: Mapping[str, Resolved]
) -> dict[Path, Resolved]:
    """Return the version that each untouched copy came from, by its folder."""
    found, doubtful = {}, {}
    for copy in copies:
        skill = current.get(copy.name)
        if skill and not find_edits(copy.folder, skill.entry.listing):
            found[copy.folder] = skill
            if all((copy.folder / path).exists() for path in skill.entry.listing.files):
                continue
        if copy.place.source.has_history:
            doubtful[f"{copy.name} ({copy.folder})"] = copy

    origins = _find_origins(session, doubtful)
    for _ in range(_MAX_FETCHES):
        requirements = []
        for key, pins in origins.items():
            if pins:
                pin = pins.pop(0)
                request = Request(pin.source, pin.requested)
                name = doubtful[key].name
                requirements.append(Requirement(name, request, label=key, version=pin.version))
        for result in read_skills(requirements, session.policy, session.store):
            key = result.requirement.key
            folder = doubtful[key].folder
            if not isinstance(result, Resolved) or session.policy.check_denied(result.entry):
                continue
            if find_edits(folder, result.entry.listing):
                continue
            del origins[key]
            known = found.get(folder)
            if known is None or len(result.entry.listing.files) < len(known.entry.listing.files):
                requirement = Requirement(result.name, result.requirement.request)
                found[folder] = result._replace(requirement=requirement)
    return found


def has_hash(folder: Path, recorded: str) -> bool:
    """Whether a copy gives the SHA-256 that the old lock has: of each path and its content."""
    files = inspect(folder).listing.files
    if not recorded or NOT_A_FILE in files.values():
        return False
    as_it_is, with_lf = hashlib.sha256(), hashlib.sha256()
    for path in sorted(files, key=_collation_key):
        spellings = _spellings(folder / path) or [b""]
        as_it_is.update(path.encode(errors="surrogateescape") + spellings[0])
        with_lf.update(path.encode(errors="surrogateescape") + spellings[-1])
    return recorded in (as_it_is.hexdigest(), with_lf.hexdigest())


def _find_origins(session: Session, copies: Mapping[str, Copy]) -> dict[str, list[Pin]]:
    def search(client: Client, key: str) -> list[Pin]:
        assert isinstance(client, GitClient)
        copy = copies[key]
        return client.find_origins(copy.place, copy.paths, dict(_blob_ids(copy.folder)))

    origins = {}
    places = {key: copy.place for key, copy in copies.items()}
    for key, pins in session.store.sources.with_clients(places, search):
        if not isinstance(pins, SkillsyncError):
            origins[key] = pins
        elif not isinstance(pins, NotFoundError):
            problem = f"could not look for the version of its copy: {pins.message}"
            session.reporter.warn(f"{copies[key].name}: {problem}")
    return origins


def _blob_ids(folder: Path) -> Iterator[tuple[str, set[str]]]:
    for path, digest in inspect(folder).listing.files.items():
        if not is_dropped(path):
            spellings = [] if digest == NOT_A_FILE else _spellings(folder / path)
            yield installed_path(path), set(map(blob_id, spellings))


def _spellings(file: Path) -> list[bytes]:
    """Return a file's bytes; if it is text, also with CRLF, and last with LF."""
    if file.stat().st_size > MAX_UNPACKED:
        return []
    data = file.read_bytes()
    if b"\0" in data:
        return [data]
    with_lf = data.replace(b"\r\n", b"\n")
    return [data, with_lf.replace(b"\n", b"\r\n"), with_lf]


def _collation_key(path: str) -> tuple[list[int], str]:
    """A name that is not ASCII may be put in the wrong place. The copy then counts as edited."""
    order = []
    for char in path.lower():
        order.append(_COLLATION.index(char) if char in _COLLATION else ord(char))
    return order, path.swapcase()
