"""Which of a skill's needs a folder of skills does not meet, and how to say so."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from skillsync.content.frontmatter import read_front_matter
from skillsync.content.needs import Confidence, Need, linked_sibling, looks_like_a_skill
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import ContentError, short_list
from skillsync.formats.entry import Lock
from skillsync.store.neighbours import Found

Kind = Literal["skill", "file", "command", "agent", "variable"]


class Lack(NamedTuple):
    kind: Kind
    name: str
    is_linked: bool = False  # a path leads into this skill, so its folder must have this name


class SkillFolder:
    """A target, or another folder of skills, as it is or as it will be."""

    def __init__(
        self, path: Path, locked: Lock, others: Iterable[str], own_names: Mapping[str, str] = {}
    ) -> None:
        """`others` are the folders that no lock covers. `own_names` overrules what is on disk."""
        self.path = path
        self.locked = locked
        self.folders = {*locked, *others}
        self._own_names = own_names

    def meets(self, skill: str, need: Need) -> bool:
        if need.kind == "variable":  # as when its author validates the plugin
            return any(self.path.parent.glob(".*-plugin"))
        if need.kind == "call":
            parts = (self.path.parent / part / f"{need.name}.md" for part in ("commands", "agents"))
            return bool(self.provider(need)) or any(map(os.path.exists, parts))
        if self.provider(need):
            return True
        folder = self.path / skill
        if os.path.islink(folder) and os.path.exists(folder / need.name):
            return True
        return not self._folder_reached(need) and os.path.exists(
            os.path.normpath(folder / need.name)
        )

    def provider(self, need: Need) -> str:
        """The folder here that meets a need. A call finds its skill under any key."""
        if need.kind == "call":
            return need.name if need.name in self.folders else self._by_name.get(need.name, "")
        folder = self._folder_reached(need)
        return folder if folder in self.folders else ""

    def names_of(self, folder: str) -> set[str]:
        """What a skill here can be called: its key, its own name and its name at its source."""
        names = {folder, self._own_names.get(folder, "")}
        if folder in self.locked:
            names.add(self.locked[folder].source.default_name)
        if folder not in self._own_names:
            with suppress(ContentError, OSError):  # it is broken, or not installed yet
                names.add(read_front_matter(self.path / folder / SKILL_FILE).name)
        return names - {""}

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {name: folder for folder in sorted(self.folders) for name in self.names_of(folder)}

    def _folder_reached(self, need: Need) -> str:
        """`../../skills/x` leads back into `.claude/skills`."""
        place = Path(os.path.normpath(self.path / "skill" / need.name))
        is_inside = need.kind == "path" and self.path in place.parents
        return place.relative_to(self.path).parts[0] if is_inside else ""


def folders_in(path: Path) -> set[str]:
    try:
        return {entry.name for entry in os.scandir(path) if entry.is_dir()}
    except OSError:  # a target that is not there yet
        return set()


def as_lack(need: Need, confidence: Confidence, found: Found | None) -> Lack | None:
    """What is lacking if a need is not met. None if it was probably no need after all."""
    sibling = linked_sibling(need)
    if found and found.kind != "nothing":
        kind: Kind = found.kind
    elif confidence < (Confidence.CERTAIN if found else Confidence.LIKELY):
        return None
    elif need.kind == "path":
        kind = "skill" if sibling and looks_like_a_skill(need) else "file"
    else:
        kind = "skill" if need.kind == "call" else "variable"
    if kind == "skill" and sibling:
        return Lack(kind, sibling, is_linked=True)
    return Lack(kind, need.name)


def describe(lacks: Iterable[Lack]) -> list[str]:
    """A clause for each kind of thing that one skill lacks."""
    names: dict[Kind, set[str]] = {}
    for lack in lacks:
        name = f"${{{lack.name}}}" if lack.kind == "variable" else lack.name
        names.setdefault(lack.kind, set()).add(name)

    clauses = []
    for kind, (one, several) in _WORDING.items():
        if kind in names:
            wording = one if len(names[kind]) == 1 else several
            clauses.append(f"{wording}: {short_list(sorted(names[kind]))}")
    return clauses


_WORDING: dict[Kind, tuple[str, str]] = {
    "skill": (
        "needs a skill that is not installed beside it",
        "needs skills that are not installed beside it",
    ),
    "file": (
        "needs a file outside its folder, which is not vendored",
        "needs files outside its folder, which are not vendored",
    ),
    "command": (
        "needs a command of its plugin, which is not vendored",
        "needs commands of its plugin, which are not vendored",
    ),
    "agent": (
        "needs an agent of its plugin, which is not vendored",
        "needs agents of its plugin, which are not vendored",
    ),
    "variable": (
        "uses a variable that only an installed plugin has",
        "uses variables that only an installed plugin has",
    ),
}
