"""The `Client` for one web site. Each skill has one version: what the site serves now."""

import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

from skillsync.content.archive import Archive
from skillsync.content.tree import Tree
from skillsync.errors import NotFoundError, SkillsyncError, attempt, short_list
from skillsync.parallel import as_ready
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Fetched, Member, OldPin, Results, valid_members
from skillsync.sources.path.files import OPEN_ARCHIVES, ArchiveFolder
from skillsync.sources.source import Guard, PathContents, Pin, Request, Source, Version
from skillsync.sources.web.downloads import (
    Downloader,
    SkillIndex,
    download_archive,
    download_skill,
    find_index,
    look_up,
)
from skillsync.sources.web.spec import IndexedSkill, WebArchive, WebSource, is_id

T = TypeVar("T")


class WebClient:
    """Keeps every index and the most recent archives, so each is downloaded only once."""

    def __init__(self, settings: Settings, reporter: Reporter, guard: Guard) -> None:
        self._downloader = Downloader(settings, reporter, guard)
        self._reporter = reporter
        self._indexes: dict[str, SkillIndex | SkillsyncError] = {}
        self._archives: dict[str, Archive | SkillsyncError] = {}

    def versions(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        for name, request in requests.items():
            yield name, attempt(partial(self._versions, request.source))

    def version_history(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        return self.versions(requests)

    def members(self, base: Request) -> list[Member]:
        source = base.source
        if isinstance(source, WebArchive):
            found = self._archive_folder(source).search()
            return valid_members(
                found,
                lambda path: Member.read(Request(source.below(path)), path, *found[path]),
                self._reporter.warn,
            )
        if isinstance(source, IndexedSkill):
            return [Member(base, ".", source.id)]
        index = self._index(source)
        if index.skipped:
            skipped = [f"{name} ({reason})" for name, reason in index.skipped.items()]
            self._reporter.warn(
                f"the index of {source.label} has entries to skip: {short_list(skipped)}"
            )
        members = [
            Member(Request(source.below(id)), id, id, description=entry.description)
            for id, entry in sorted(index.skills.items())
        ]
        for id in index.skipped:
            if is_id(id) and id not in index.skills:
                members.append(Member(Request(source.below(id)), id, id, is_skipped=True))
        return members

    def members_at(self, base: Request, paths: Collection[str]) -> dict[str, Member]:
        source = base.source
        if isinstance(source, IndexedSkill):
            return {".": Member(base, ".")} if "." in paths else {}
        if not isinstance(source, WebArchive):
            return {}
        archive = self._archive_folder(source).archive
        members = {}
        for path in paths:
            folder = posixpath.normpath(f"{source.path}/{path}")
            if name := ArchiveFolder(archive, folder).skill_file_name:
                request = Request(source.below(path))
                members[path] = Member.read(request, posixpath.normpath(path), None, name)
        return members

    def browse(self, base: Request, paths: Collection[str]) -> PathContents:
        if isinstance(base.source, WebArchive):
            return self._archive_folder(base.source).browse(paths)
        return iter(())  # an index serves whole skills only

    def reuse(self, old_pins: Sequence[OldPin]) -> None:
        pass  # a download is all or nothing

    def later_release(self, name: str, pin: Pin) -> str:
        return ""

    def commit_subjects(self, pins: Mapping[str, tuple[Pin, Pin]]) -> Results[list[str]]:
        return ((name, []) for name in pins)

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        def download(name: str, index: SkillIndex, skill: IndexedSkill) -> Results[Fetched]:
            yield name, attempt(partial(self._from_index, index, skill))

        jobs = []
        # Sorted, so that the skills of one archive come together and it is downloaded once.
        for name, pin in sorted(pins.items(), key=lambda item: str(item[1].source)):
            if not isinstance(pin.source, IndexedSkill):
                yield name, attempt(partial(self._from_archive, pin.source))
                continue
            index = attempt(partial(self._index, pin.source))
            if isinstance(index, SkillsyncError):
                yield name, index
            else:
                jobs.append(partial(download, name, index, pin.source))
        yield from as_ready(jobs)

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        return iter(())  # a pin has only its content, which a fetch checks

    def close(self) -> None:
        self._downloader.close()

    def _versions(self, source: Source) -> list[Version]:
        """Check that the source exists, and return its only version."""
        if isinstance(source, WebArchive):
            self._archive_folder(source)
        elif isinstance(source, IndexedSkill):
            look_up(self._index(source), source)
        else:
            self._index(source)
        return [Version()]

    def _from_index(self, index: SkillIndex, skill: IndexedSkill) -> Fetched:
        found = download_skill(self._downloader, index, skill)
        return Fetched(Tree.check(found.without_clutter()), Version())

    def _from_archive(self, source: Source) -> Fetched:
        assert isinstance(source, WebArchive)
        in_archive = self._archive_folder(source).or_unwrapped()
        if not in_archive.exists:
            raise NotFoundError(f"{source.url} has no folder `{source.path}`")
        tree = Tree.check(in_archive.archive.read(in_archive.folder).without_clutter())
        return Fetched(tree, Version(), parent_licences=in_archive.parent_licences())

    def _index(self, source: Source) -> SkillIndex:
        assert isinstance(source, WebSource)
        if source.url not in self._indexes:
            self._indexes[source.url] = attempt(partial(find_index, self._downloader, source))
        return _raise_if_error(self._indexes[source.url])

    def _archive_folder(self, source: WebArchive) -> ArchiveFolder:
        if source.url not in self._archives:
            if len(self._archives) == OPEN_ARCHIVES:
                del self._archives[next(iter(self._archives))]
            download = partial(download_archive, self._downloader, source)
            self._archives[source.url] = attempt(download)
        return ArchiveFolder.at(_raise_if_error(self._archives[source.url]), source.path)


def _raise_if_error(result: T | SkillsyncError) -> T:
    if isinstance(result, SkillsyncError):
        raise result.about()
    return result
