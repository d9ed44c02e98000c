"""Reads the skills at any number of commits and paths, with one request for all their blobs."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from skillsync.content.limits import check_totals
from skillsync.content.paths import is_ignore_file
from skillsync.content.tree import File, Tree, Unchecked
from skillsync.errors import SkillsyncError, attempt
from skillsync.git.objects import EXECUTABLE, Objects
from skillsync.sources.client import Results
from skillsync.sources.git.snapshot import Layout, Snapshot


class Folder(NamedTuple):
    snapshot: Snapshot
    path: str


def read_trees(folders: Mapping[str, Folder]) -> Results[Tree]:
    by_mirror: dict[Objects, dict[str, Folder]] = {}
    for name, folder in folders.items():
        by_mirror.setdefault(folder.snapshot.objects, {})[name] = folder
    for objects, group in by_mirror.items():
        yield from _read_group(objects, group)


def _read_group(objects: Objects, folders: Mapping[str, Folder]) -> Results[Tree]:
    def lay_out() -> dict[str, Layout | SkillsyncError]:
        return {
            name: attempt(partial(folder.snapshot.layout, folder.path))
            for name, folder in folders.items()
        }

    try:
        layouts = objects.with_links(lay_out)
        sound = [layout for layout in layouts.values() if isinstance(layout, Layout)]
        sizes = objects.sizes({node.oid for x in sound for _, node in (*x.files, *x.ignore_files)})
    except SkillsyncError as error:
        for name in folders:
            yield name, error
        return
    for name, layout in layouts.items():
        if isinstance(layout, SkillsyncError):
            yield name, layout
        else:
            yield name, attempt(partial(_read_tree, objects, layout, sizes))


def _read_tree(objects: Objects, layout: Layout, sizes: Mapping[str, int]) -> Tree:
    check_totals(len(layout.files), sum(sizes[node.oid] for _, node in layout.files))
    files = [
        File(path, objects.blob(node.oid), node.mode == EXECUTABLE) for path, node in layout.files
    ]
    ignore_files = [
        File(path, objects.blob(node.oid))
        for path, node in layout.ignore_files
        if is_ignore_file(path, sizes[node.oid])
    ]
    return Tree.check(Unchecked(files, layout.dropped, ignore_files).without_clutter())
