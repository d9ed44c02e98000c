"""One site as a source. It has one version of each skill: what it serves now."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import TypeVar

from skillsync.content.archive import Archive
from skillsync.content.tree import Tree
from skillsync.errors import NotFoundError, SkillsyncError, attempt, some
from skillsync.parallel import as_ready
from skillsync.reporter import Reporter
from skillsync.sources.client import Fetched, Member, Results, usable_members
from skillsync.sources.in_archive import InArchive
from skillsync.sources.source import Found, Pin, Source, Version, Want
from skillsync.sources.web.downloads import Downloads, open_archive
from skillsync.sources.web.index import Listing, download_skill, find_index, look_up
from skillsync.sources.web.spec import IndexedSkill, OnTheWeb, WebArchive, is_id

T = TypeVar("T")


class WebClient:
    """Each index, and the latest archive, is downloaded once for all of its skills."""

    def __init__(self, downloads: Downloads, reporter: Reporter) -> None:
        self._downloads = downloads
        self._reporter = reporter
        self._indexes: dict[str, Listing | SkillsyncError] = {}
        self._archives: dict[str, Archive | SkillsyncError] = {}

    def versions(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        for name, want in wants.items():
            yield name, attempt(partial(self._versions, want.source))

    def timelines(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        return self.versions(wants)

    def members(self, place: Want) -> list[Member]:
        source = place.source
        if isinstance(source, WebArchive):
            found = self._inside(source).search()
            return usable_members(
                found,
                lambda path: Member.read(Want(source.below(path)), path, found[path]),
                self._reporter.warn,
            )
        if isinstance(source, IndexedSkill):
            return [Member(place, ".", source.id)]
        index = self._index(source)
        if skipped := [f"{name} ({why})" for name, why in index.skipped.items()]:
            self._reporter.warn(f"the index of {source.label} has entries to skip: {some(skipped)}")
        members = [
            Member(Want(source.below(id)), id, id, description=listed.description)
            for id, listed in sorted(index.skills.items())
        ]
        for id in filter(is_id, index.skipped.keys() - index.skills.keys()):
            members.append(Member(Want(source.below(id)), id, id, is_skipped=True))
        return members

    def members_at(self, place: Want, paths: Collection[str]) -> dict[str, Member]:
        source = place.source
        if isinstance(source, IndexedSkill):
            return {".": Member(place, ".")} if "." in paths else {}
        if not isinstance(source, WebArchive):
            return {}
        archive = self._inside(source).archive
        folders = {path: posixpath.normpath(f"{source.path}/{path}") for path in paths}
        found = [path for path in paths if InArchive(archive, folders[path]).is_skill]
        return {path: Member(Want(source.below(path)), posixpath.normpath(path)) for path in found}

    def browse(self, place: Want, paths: Collection[str]) -> Found:
        if isinstance(place.source, WebArchive):
            return self._inside(place.source).browse(paths)
        return iter(())  # an index serves whole skills only

    def later_release(self, name: str, pin: Pin) -> str:
        return ""

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        def download(name: str, index: Listing, skill: IndexedSkill) -> Results[Fetched]:
            yield name, attempt(partial(self._from_index, index, skill))

        jobs = []
        for name, pin in sorted(pins.items(), key=lambda item: str(item[1].source)):
            if not isinstance(pin.source, IndexedSkill):
                yield name, attempt(partial(self._from_archive, pin.source))
            elif isinstance(index := attempt(partial(self._index, pin.source)), SkillsyncError):
                yield name, index
            else:
                jobs.append(partial(download, name, index, pin.source))
        yield from as_ready(jobs)

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        return iter(())  # its content is all that there is to a pin

    def close(self) -> None:
        self._downloads.close()

    def _versions(self, source: Source) -> list[Version]:
        if isinstance(source, WebArchive):
            self._inside(source)
        elif isinstance(source, IndexedSkill):
            look_up(self._index(source), source)
        else:
            self._index(source)
        return [Version()]

    def _from_index(self, index: Listing, skill: IndexedSkill) -> Fetched:
        found = download_skill(self._downloads, index, skill)
        return Fetched(Tree.check(found.without_clutter()), Version())

    def _from_archive(self, source: Source) -> Fetched:
        assert isinstance(source, WebArchive)
        inner = self._inside(source).or_unwrapped()
        if not inner.exists:
            raise NotFoundError(f"{source.url} has no folder `{source.path}`")
        tree = Tree.check(inner.archive.read(inner.folder).without_clutter())
        return Fetched(tree, Version(), licence_above=inner.licence_above())

    def _index(self, source: Source) -> Listing:
        assert isinstance(source, OnTheWeb)
        if source.url not in self._indexes:
            self._indexes[source.url] = attempt(partial(find_index, self._downloads, source))
        return _unless_failed(self._indexes[source.url])

    def _inside(self, source: WebArchive) -> InArchive:
        def download() -> Archive:
            return open_archive(self._downloads.get(source, source.url).data)

        if source.url not in self._archives:
            self._archives = {source.url: attempt(download)}
        return InArchive.at(_unless_failed(self._archives[source.url]), source.path)


def _unless_failed(result: T | SkillsyncError) -> T:
    if isinstance(result, SkillsyncError):
        raise result.about()
    return result
