"""Reads the skills at any number of commits and paths, with one request for all their blobs."""

from collections.abc import Mapping
from functools import cache, partial
from typing import NamedTuple

from skillsync.content.licences import LARGEST_LICENCE
from skillsync.content.limits import check_totals
from skillsync.content.paths import is_ignore_file
from skillsync.content.pointers import parse_pointer
from skillsync.content.tree import File, Tree, Unchecked
from skillsync.errors import SkillsyncError, attempt
from skillsync.git.objects import EXECUTABLE, Node, Objects
from skillsync.sources.client import Fetched, Results
from skillsync.sources.git.large_files import LargeFiles
from skillsync.sources.git.snapshot import Layout, Snapshot
from skillsync.sources.values import Version


class Folder(NamedTuple):
    snapshot: Snapshot
    path: str
    content: str = ""  # as in `Pin`


def read_trees(folders: Mapping[str, Folder], large_files: LargeFiles) -> Results[Fetched]:
    by_mirror: dict[Objects, dict[str, Folder]] = {}
    for name, folder in folders.items():
        by_mirror.setdefault(folder.snapshot.objects, {})[name] = folder
    for objects, group in by_mirror.items():
        yield from _read_group(objects, group, large_files)


def _read_group(
    objects: Objects, folders: Mapping[str, Folder], large_files: LargeFiles
) -> Results[Fetched]:
    def lay_out() -> dict[str, Layout | SkillsyncError]:
        return {
            name: attempt(partial(folder.snapshot.layout, folder.path))
            for name, folder in folders.items()
        }

    try:
        layouts = objects.with_links(lay_out)
        sound = [layout for layout in layouts.values() if isinstance(layout, Layout)]
        files = (file for x in sound for file in (*x.files, *x.ignore_files, *x.licence_above))
        sizes = objects.sizes({node.oid for _, node in files if node})
    except SkillsyncError as error:
        for name in folders:
            yield name, error
        return

    @cache
    def licence_text(node: Node | None) -> bytes:
        return objects.blob(node.oid) if node and sizes[node.oid] <= LARGEST_LICENCE else b""

    def read(folder: Folder, layout: Layout) -> Fetched:
        above = {path: licence_text(node) for path, node in layout.licence_above}
        version = Version(folder.snapshot.commit, folder.snapshot.published)
        found = _with_large_files(_read_files(objects, layout, sizes), folder, large_files)
        return Fetched(Tree.check(found), version, licence_above=above)

    for name, layout in layouts.items():
        if isinstance(layout, SkillsyncError):
            yield name, layout
        else:
            yield name, attempt(partial(read, folders[name], layout))


def _read_files(objects: Objects, layout: Layout, sizes: Mapping[str, int]) -> Unchecked:
    check_totals(len(layout.files), sum(sizes[node.oid] for _, node in layout.files))
    files = [
        File(path, objects.blob(node.oid), node.mode == EXECUTABLE) for path, node in layout.files
    ]
    ignore_files = [
        File(path, objects.blob(node.oid))
        for path, node in layout.ignore_files
        if is_ignore_file(path, sizes[node.oid])
    ]
    return Unchecked(files, layout.dropped, ignore_files).without_clutter()


def _with_large_files(found: Unchecked, folder: Folder, large_files: LargeFiles) -> Unchecked:
    """A lock that pins the pointers themselves still gets those."""
    if not any(parse_pointer(file.data) for file in found.files):
        return found
    if found.as_locked(folder.content).listing().content == folder.content:
        return found
    real = large_files.resolve(folder.snapshot, {file.path: file.data for file in found.files})
    files = [file._replace(data=real.get(file.path, file.data)) for file in found.files]
    return found._replace(files=files, earlier_files=())
