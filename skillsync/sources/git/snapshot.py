"""The skills in one commit.

Nothing is checked out or archived, so line-end, export and LFS rules cannot change the bytes.
"""

import posixpath
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from skillsync.content.folder import link_error
from skillsync.content.limits import KIB, MIB, check_depth, check_totals
from skillsync.content.paths import installed_path, is_dropped, is_skill_file
from skillsync.content.tree import File, Tree, Unchecked
from skillsync.errors import ContentError, NotFoundError, SkillsyncError
from skillsync.git.objects import EXECUTABLE, LINK, SUBMODULE, Leaf, Objects

Folder: TypeAlias = "dict[str, Leaf | Folder]"

_MAX_LINK_HOPS = 40


class _Layout(NamedTuple):
    files: list[tuple[str, Leaf]]
    dropped: list[str]


class Snapshot:
    def __init__(self, objects: Objects, commit: str, published: str = "") -> None:
        self.commit = commit
        self.published = published
        self._objects = objects
        self._root: Folder = {}
        self._links: set[str] = set()
        self._link_targets: dict[str, str] | None = None
        self._skill_files: list[str] = []
        for path, leaf in objects.leaves(commit):
            *parents, name = path.split("/")
            folder: Leaf | Folder = self._root
            for parent in parents:
                folder = folder.setdefault(parent, {}) if isinstance(folder, dict) else folder
            if not isinstance(folder, dict) or name in folder:
                raise ContentError(f"`{path}` appears twice in the commit", code="duplicate-path")
            folder[name] = leaf
            if leaf.mode == LINK:
                self._links.add(leaf.oid)
            if is_skill_file(name) and not is_dropped(path):
                self._skill_files.append(path)

    def is_skill(self, path: str) -> bool:
        with suppress(ContentError):
            _, folder = self._locate(path)
            return isinstance(folder, dict) and any(map(is_skill_file, folder))
        return False

    def skill_names(self, under: str = ".") -> dict[str, str]:
        """Each skill's folder and front-matter name; the name is empty for a broken skill."""
        from skillsync.content.frontmatter import parse_front_matter

        blobs: dict[str, str] = {}
        for path in self._skill_files:
            if under == "." or path.startswith(f"{under}/"):
                with suppress(ContentError):  # a dangling link is not a skill
                    if isinstance(leaf := self._locate(path)[1], Leaf) and leaf.mode != SUBMODULE:
                        blobs[posixpath.dirname(path) or "."] = leaf.oid
        names = {}
        for oid, data in self._objects.small_blobs(set(blobs.values()), 16 * MIB):
            with suppress(ContentError):
                names[oid] = parse_front_matter(data).name
        return {folder: names.get(blobs[folder], "") for folder in sorted(blobs)}

    def blobs(self, paths: Collection[str]) -> Iterator[str]:
        """The blobs that `trees` will read."""
        for path in paths:
            with suppress(ContentError, NotFoundError):
                yield from (leaf.oid for _, leaf in self._layout(path).files)

    def files(self, path: str) -> dict[str, Leaf]:
        """The files of the skill in a folder, by the paths that they are installed under."""
        return {installed_path(inside): leaf for inside, leaf in self._layout(path).files}

    def trees(self, paths: Collection[str]) -> Iterator[tuple[str, Tree | SkillsyncError]]:
        """The skill in each folder, after one request for all the blobs that they need."""
        layouts = {}
        for path in paths:
            try:
                layouts[path] = self._layout(path)
            except (ContentError, NotFoundError) as error:
                yield path, error
        if not layouts:
            return
        sizes = self._objects.sizes({leaf.oid for x in layouts.values() for _, leaf in x.files})
        with self._objects.reader() as read:
            for path, (leaves, dropped) in layouts.items():
                try:
                    check_totals(len(leaves), sum(sizes[leaf.oid] for _, leaf in leaves))
                    files = [File(p, read(leaf.oid), leaf.mode == EXECUTABLE) for p, leaf in leaves]
                    yield path, Tree.check(Unchecked(files, dropped))
                except ContentError as error:
                    yield path, error

    def _layout(self, path: str) -> _Layout:
        layout = _Layout([], [])
        folders = 0

        def collect(place: list[str], folder: Folder, prefix: str) -> None:
            nonlocal folders
            folders += 1
            check_totals(max(len(layout.files), folders // 8))  # links to folders can multiply
            for name, node in folder.items():
                inside, real = prefix + name, [*place, name]
                if is_dropped(name):
                    layout.dropped.append(inside)
                    continue
                check_depth(inside)
                if isinstance(node, Leaf) and node.mode == LINK:
                    real, target = self._locate("/".join(real), inside)
                    if target is None:
                        raise link_error(inside, "dangling-link")
                    if real == place[: len(real)]:
                        raise link_error(inside, "link-loop")
                    node = target
                if isinstance(node, dict):
                    collect(real, node, f"{inside}/")
                elif node.mode == SUBMODULE:
                    raise ContentError(f"`{inside}` is a git submodule", code="submodule")
                else:
                    layout.files.append((inside, node))

        place, folder = self._locate(path)
        if not isinstance(folder, dict) or not any(map(is_skill_file, folder)):
            raise NotFoundError(
                f"there is no skill at `{path}` in commit {self.commit[:12]}", code="no-such-path"
            )
        collect(place, folder, "")
        check_totals(len(layout.files))
        return layout

    def _locate(self, path: str, shown: str = "") -> "tuple[list[str], Leaf | Folder | None]":
        """Follow a path as a filesystem would, to its real place and whatever is there."""
        ahead, hops = path.split("/")[::-1], 0
        place: list[str] = []
        trail: list[Leaf | Folder] = [self._root]
        while ahead:
            part, here = ahead.pop(), trail[-1]
            if part in ("", "."):
                continue
            if part == "..":
                if not place:
                    raise link_error(shown or path, "link-outside-source")
                del place[-1], trail[-1]
                continue
            if not isinstance(here, dict) or part not in here:
                return place, None
            node = here[part]
            if isinstance(node, Leaf) and node.mode == LINK:
                hops += 1
                target = self._link_target(node.oid)
                if not target or hops > _MAX_LINK_HOPS:
                    raise link_error(shown or path, "link-loop" if target else "dangling-link")
                if target.startswith("/"):
                    raise link_error(shown or path, "link-outside-source")
                ahead += target.split("/")[::-1]
            else:
                place.append(part)
                trail.append(node)
        return place, trail[-1]

    def _link_target(self, oid: str) -> str:
        if self._link_targets is None:  # links are tiny: one request for all beats one for each
            blobs = self._objects.small_blobs(self._links, 4 * KIB)
            self._link_targets = {id: data.decode(errors="surrogateescape") for id, data in blobs}
        return self._link_targets.get(oid, "")
