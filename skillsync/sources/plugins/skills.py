"""Finds a plugin in its source, and the skills in the plugin."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from skillsync.content.paths import is_dropped, is_skill_file
from skillsync.errors import ContentError, some
from skillsync.sources.client import Client, Member, read_about
from skillsync.sources.plugins.marketplace import (
    MARKETPLACE_FILE,
    PLUGIN_FILES,
    NoSuchPluginError,
    Plugin,
    find_plugin,
    read_plugin_manifest,
)
from skillsync.sources.source import Want
from skillsync.sources.usable import usable_members
from skillsync.sources.values import MOST_PATHS_SEARCHED

_PART_FILES = {
    "hooks/hooks.json": "hooks",
    ".mcp.json": "MCP servers",
    "mcp.json": "MCP servers",
    ".lsp.json": "language servers",
    "monitors/monitors.json": "monitors",
}


class PluginSkills(NamedTuple):
    members: list[Member]
    remarks: list[str]


def locate_plugin(client: Client, place: Want, name: str) -> Plugin:
    """In the place's marketplace. A place that has none may be the plugin itself."""
    files = _files(client, place, [MARKETPLACE_FILE, *PLUGIN_FILES])
    if MARKETPLACE_FILE in files:
        return find_plugin(files[MARKETPLACE_FILE], name, place.source)
    own = {read_plugin_manifest(data, path, ".", place.source)[0] for path, data in files.items()}
    if name in own:
        return Plugin(name)
    raise NoSuchPluginError(
        f"{place.source.label} has no {MARKETPLACE_FILE}, and is not the plugin `{name}`",
        hint=f"it is the plugin `{min(own)}`" if own else "--follow takes all of its skills",
    )


def plugin_skills(client: Client, top: Want, plugin: Plugin) -> PluginSkills:
    """`top` is where the plugin's paths start: at its marketplace, or in its own repository."""
    root = plugin.root
    listed, parts = list(plugin.contents.folders or ()), set(plugin.contents.other_parts)
    is_whole = not plugin.is_strict and plugin.contents.folders is not None

    files = _files(client, top, [_join(root, path) for path in (*PLUGIN_FILES, *_PART_FILES)])
    parts.update(words for path, words in _PART_FILES.items() if _join(root, path) in files)
    manifests = [_join(root, path) for path in PLUGIN_FILES if _join(root, path) in files]
    if manifests and not is_whole:
        _, contents = read_plugin_manifest(files[manifests[0]], manifests[0], root, top.source)
        listed += contents.folders or ()
        parts |= contents.other_parts

    usual = [] if is_whole else [_join(root, "skills")]
    found = _skill_files(client, top, [*usual, *listed])
    if not (is_whole or any(found.values())):
        found |= {root: [x for x in _skill_files(client, top, [root])[root] if _folder(x) == root]}

    remarks = []
    if empty := sorted({folder for folder in listed if not found[folder]}):
        remarks.append(f"it lists {some(empty)}, where there is no skill")
    if parts:
        remarks.append(f"only its skills are vendored, and not its {' or '.join(sorted(parts))}")
    skill_files = sorted({file for each in found.values() for file in each})
    return PluginSkills(_members(client, top, skill_files, remarks.append), remarks)


def _skill_files(client: Client, top: Want, folders: Collection[str]) -> dict[str, list[str]]:
    """For each folder, its own SKILL.md, or else those of the folders in it."""
    found: dict[str, list[str]] = {folder: [] for folder in folders}
    children: dict[str, str] = {}
    for folder, names in _folders(client, top, found):
        found[folder] = _own_skill_file(folder, names)
        if not found[folder]:
            children |= {_join(folder, name): folder for name in names if not is_dropped(name)}
    for child, names in _folders(client, top, children):
        found[children[child]] += _own_skill_file(child, names)
    return found


def _own_skill_file(folder: str, names: list[str]) -> list[str]:
    return [_join(folder, name) for name in names if is_skill_file(name)][:1]


def _members(
    client: Client, top: Want, skill_files: list[str], warn: Callable[[str], None]
) -> list[Member]:
    about = {}
    for path, data in client.browse(top, skill_files):
        if isinstance(data, bytes):
            about[_folder(path)] = read_about(data)

    def read(folder: str) -> Member:
        return Member.read(Want(top.source.below(folder), top.requested), folder, about[folder])

    return usable_members(about, read, warn)


def _files(client: Client, place: Want, paths: Collection[str]) -> Mapping[str, bytes]:
    return {path: x for path, x in client.browse(place, paths) if isinstance(x, bytes)}


def _folders(
    client: Client, place: Want, paths: Collection[str]
) -> Iterator[tuple[str, list[str]]]:
    seen = 0
    for path, names in client.browse(place, paths):
        if isinstance(names, list):
            seen += len(names)
            if seen > MOST_PATHS_SEARCHED:
                message = f"the search of the plugin stopped at {MOST_PATHS_SEARCHED:,} paths"
                raise ContentError(message, code="too-many-files")
            yield path, names


def _join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def _folder(path: str) -> str:
    return posixpath.dirname(path) or "."
