"""Finds a plugin in a marketplace, and the skills in the plugin, in any source with `browse`."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from skillsync.content.paths import is_dropped, is_skill_file
from skillsync.errors import ContentError, NotFoundError, short_list, suggestion
from skillsync.sources.client import Client, Member, read_summary, valid_members
from skillsync.sources.marketplaces import (
    BARE_MARKETPLACE,
    CLAUDE_MANIFESTS,
    CLAUDE_MARKETPLACE,
    MANIFESTS,
    MARKETPLACES,
    Contents,
    Marketplace,
    Plugin,
    read_plugin_manifest,
)
from skillsync.sources.source import MAX_PATHS_SEARCHED, Request

# What a plugin can have besides skills, by its path in the plugin.
PARTS = {
    "commands": "commands",
    "agents": "agents",
    "hooks/hooks.json": "hooks",
    ".mcp.json": "MCP servers",
    "mcp.json": "MCP servers",
    ".lsp.json": "language servers",
    "monitors/monitors.json": "monitors",
}

_parse_marketplace = lru_cache(maxsize=len(MARKETPLACES))(Marketplace)  # once for all its plugins


class NoSuchPluginError(NotFoundError):
    """The source was read, but does not have the plugin."""


class PluginSkills(NamedTuple):
    members: list[Member]
    notices: list[str]


class RemotePlugins(NamedTuple):
    """The plugins that a source's marketplaces list in other repositories."""

    descriptions: Mapping[str, str] = {}  # by name
    faults: tuple[str, ...] = ()  # why a marketplace or one of its entries cannot be read


def locate_plugin(client: Client, base: Request, name: str) -> Plugin:
    """Find a plugin in the first marketplace at `base` that has it, or else `base` as the plugin.

    Claude Code's files come before the other agents', so that a source which gains those is still
    read in the same way.
    """
    files = _read_files(client, base, [*MARKETPLACES, *MANIFESTS])
    known: set[str] = set()

    def find_itself(manifests: Collection[str]) -> Plugin | None:
        for path in filter(files.__contains__, manifests):
            own_name, _ = read_plugin_manifest(files[path], path, ".", base.source)
            known.add(own_name)
            if own_name == name:
                return Plugin(
                    name, manifests=CLAUDE_MANIFESTS if path == "plugin.json" else (path,)
                )
        return None

    if CLAUDE_MARKETPLACE not in files and (plugin := find_itself(CLAUDE_MANIFESTS)):
        return plugin
    paths = _marketplace_files(files, base)
    for path in paths:
        marketplace = _parse_marketplace(files[path], path, base.source)
        if plugin := marketplace.find(name):
            return plugin
        known.update(marketplace.names)
    if paths:
        raise NoSuchPluginError(
            f"{paths[0]} of {base.source.label} has no plugin `{name}`",
            hint=suggestion(name, known) or f"it has {short_list(sorted(known), 10) or 'none'}",
        )
    if plugin := find_itself(MANIFESTS):
        return plugin
    raise NoSuchPluginError(
        f"{base.source.label} has no marketplace file, and is not the plugin `{name}`",
        hint=f"it is the plugin `{min(known)}`" if known else "--follow takes all of its skills",
    )


def find_remote_plugins(client: Client, base: Request) -> RemotePlugins:
    """Find the plugins whose skills a search of `base` cannot see."""
    files = _read_files(client, base, MARKETPLACES)
    descriptions, faults, seen = {}, [], set[str]()
    for path in _marketplace_files(files, base):
        try:
            marketplace = _parse_marketplace(files[path], path, base.source)
        except ContentError as error:
            faults.append(error.message)
            continue
        for name in sorted(set(marketplace.names) - seen):
            seen.add(name)
            try:
                plugin = marketplace.find(name)
            except ContentError as error:
                faults.append(error.message)
                continue
            if plugin and plugin.remote and not base.source.is_sibling(plugin.remote.source):
                descriptions[name] = marketplace.description(name)
    return RemotePlugins(descriptions, tuple(faults))


def plugin_skills(client: Client, base: Request, plugin: Plugin) -> PluginSkills:
    """Find a plugin's skills.

    `base` is where the plugin's paths start: at its marketplace, or in its own repository.
    """
    root = plugin.root
    listed, parts = list(plugin.contents.folders), set(plugin.contents.other_parts)
    is_list_complete = _is_complete(client, base, root, plugin.contents)

    manifests = [_join(root, path) for path in plugin.manifests]
    part_at = {_join(root, path): part for path, part in PARTS.items()}
    present = dict(client.browse(base, [*manifests, *part_at]))
    parts.update(part for path, part in part_at.items() if path in present)
    files = {path: data for path, data in present.items() if isinstance(data, bytes)}
    manifest = next(filter(files.__contains__, manifests), None)
    if manifest and not is_list_complete:
        _, contents = read_plugin_manifest(files[manifest], manifest, root, base.source)
        listed += contents.folders
        parts |= contents.other_parts
        is_list_complete = _is_complete(client, base, root, contents)

    default_folders = [] if is_list_complete else [_join(root, "skills")]
    found = _skill_files(client, base, [*default_folders, *listed])
    if not (is_list_complete or any(found.values())):  # the plugin's root may itself be a skill
        near_root = _skill_files(client, base, [root])[root]
        found[root] = [file for file in near_root if _folder(file) == root]

    notices = []
    empty = sorted({folder for folder in listed if not found[folder]})
    if empty:
        notices.append(f"it lists {short_list(empty)}, where there is no skill")
    if parts:
        notices.append(f"only its skills are vendored, and not its {' or '.join(sorted(parts))}")
    skill_files = sorted(set(chain.from_iterable(found.values())))
    return PluginSkills(_read_members(client, base, skill_files, notices.append), notices)


def _marketplace_files(files: Mapping[str, bytes], base: Request) -> list[str]:
    paths = [path for path in MARKETPLACES if path in files and path != BARE_MARKETPLACE]
    if BARE_MARKETPLACE in files:
        with suppress(ContentError):  # it is some other program's file
            _parse_marketplace(files[BARE_MARKETPLACE], BARE_MARKETPLACE, base.source)
            paths.append(BARE_MARKETPLACE)
    return paths


def _is_complete(client: Client, base: Request, root: str, contents: Contents) -> bool:
    """Whether a list is all of a plugin's skills.

    It is not if it names the default folder, the plugin's root, or only paths that do not exist.
    """
    if not contents.may_be_complete or {root, _join(root, "skills")} & set(contents.folders):
        return False
    return bool(dict(client.browse(base, contents.folders)))


def _skill_files(client: Client, base: Request, folders: Collection[str]) -> dict[str, list[str]]:
    """For each folder, return its own SKILL.md, or else those of its direct subfolders."""
    found: dict[str, list[str]] = {folder: [] for folder in folders}
    parent_of: dict[str, str] = {}
    for folder, names in _list_folders(client, base, found):
        found[folder] = _own_skill_file(folder, names)
        if found[folder]:
            continue
        for name in names:
            if not is_dropped(name):
                parent_of[_join(folder, name)] = folder
    for child, names in _list_folders(client, base, parent_of):
        found[parent_of[child]] += _own_skill_file(child, names)
    return found


def _own_skill_file(folder: str, names: list[str]) -> list[str]:
    return [_join(folder, name) for name in names if is_skill_file(name)][:1]


def _read_members(
    client: Client, base: Request, skill_files: list[str], warn: Callable[[str], None]
) -> list[Member]:
    summaries = {}
    for path, data in client.browse(base, skill_files):
        if isinstance(data, bytes):
            summaries[_folder(path)] = read_summary(data)

    def read(folder: str) -> Member:
        return Member.read(
            Request(base.source.below(folder), base.requested), folder, summaries[folder]
        )

    return valid_members(summaries, read, warn)


def _read_files(client: Client, base: Request, paths: Collection[str]) -> Mapping[str, bytes]:
    return {path: data for path, data in client.browse(base, paths) if isinstance(data, bytes)}


def _list_folders(
    client: Client, base: Request, paths: Collection[str]
) -> Iterator[tuple[str, list[str]]]:
    """Yield the names in each path that is a folder, up to a limit on their total."""
    seen = 0
    for path, names in client.browse(base, paths):
        if isinstance(names, list):
            seen += len(names)
            if seen > MAX_PATHS_SEARCHED:
                message = f"the search of the plugin stopped at {MAX_PATHS_SEARCHED:,} paths"
                raise ContentError(message, code="too-many-files")
            yield path, names


def _join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def _folder(path: str) -> str:
    return posixpath.dirname(path) or "."
