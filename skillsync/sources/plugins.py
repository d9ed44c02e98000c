"""Finds a plugin in a marketplace, and the skills in the plugin, in any source with `browse`.

A marketplace and a plugin's manifest are untrusted. They may name folders of their own repository
and other repositories on the network, but no command and nothing else on this machine.
"""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from skillsync.content.paths import is_dropped, is_skill_file
from skillsync.errors import ContentError, NotFoundError, UsageError, short_list, suggestion
from skillsync.limits import MIB
from skillsync.sources.client import Client, Member, read_summary, valid_members
from skillsync.sources.git.spec import HEAD, check_ref, git_source, is_github_shorthand
from skillsync.sources.source import (
    MAX_BROWSED_SIZE,
    MAX_PATHS_SEARCHED,
    Request,
    Source,
    clean_path,
    is_commit_id,
)

MARKETPLACE_FILE = ".claude-plugin/marketplace.json"
PLUGIN_FILES = (".claude-plugin/plugin.json", "plugin.json")

_REFUSED_SOURCES = {
    "command": "runs a command, which skillsync never does",
    "npm": "is an npm package, which skillsync does not install",
    "archive": "is an archive on the web: give its URL to `skillsync add`",
}
_PART_KEYS = {
    "hooks": "hooks",
    "mcpServers": "MCP servers",
    "lspServers": "language servers",
    "monitors": "monitors",
}

_PART_FILES = {
    "hooks/hooks.json": "hooks",
    ".mcp.json": "MCP servers",
    "mcp.json": "MCP servers",
    ".lsp.json": "language servers",
    "monitors/monitors.json": "monitors",
}


class NoSuchPluginError(NotFoundError):
    """The source was read, but does not have the plugin."""


class Contents(NamedTuple):
    """What a marketplace's entry or a plugin's manifest says is in the plugin."""

    folders: tuple[str, ...] | None  # from the repository's root; each is a skill or has skills
    other_parts: frozenset[str]  # such as hooks, which skillsync does not install


class Plugin(NamedTuple):
    name: str  # after any renames
    remote: Request | None = None  # its repository, if that is not the marketplace's
    root: str = "."
    contents: Contents = Contents(None, frozenset())
    is_strict: bool = True  # if false, the entry's list of skills is complete


class PluginSkills(NamedTuple):
    members: list[Member]
    notices: list[str]


def find_plugin(data: bytes, name: str, marketplace_source: Source) -> Plugin:
    """Find a plugin in the bytes of a marketplace file. Other plugins' entries may be invalid."""
    try:
        marketplace = _load_json(data)
        entries = marketplace.get("plugins")
        if not isinstance(entries, list):
            raise UsageError("`plugins` must be a list")
        by_name: dict[str, list[Mapping[str, Any]]] = {}
        for entry in entries:
            if isinstance(entry, dict) and isinstance(entry.get("name"), str):
                by_name.setdefault(entry["name"], []).append(entry)

        current = _after_renames(name, _object(marketplace, "renames"), by_name)
        if current not in by_name:
            if len(entries) > sum(map(len, by_name.values())):
                raise UsageError("each of `plugins` must be an object with a `name`")
            known = f"it has {short_list(sorted(by_name), 10) or 'none'}"
            raise NoSuchPluginError(
                f"{MARKETPLACE_FILE} of {marketplace_source.label} has no plugin `{name}`",
                hint=suggestion(name, by_name) or known,
            )
        if len(by_name[current]) > 1:
            raise UsageError(f"several plugins are named `{current}`")
        return _parse_entry(
            by_name[current][0], _object(marketplace, "metadata"), marketplace_source
        )
    except UsageError as error:
        raise _invalid_file(MARKETPLACE_FILE, marketplace_source, error) from None


def read_plugin_manifest(data: bytes, path: str, root: str, base: Source) -> tuple[str, Contents]:
    """Parse a plugin.json, and return the plugin's name and contents."""
    try:
        fields = _load_json(data)
        return _text(fields, "name"), _parse_contents(fields, root)
    except UsageError as error:
        raise _invalid_file(path, base, error) from None


def locate_plugin(client: Client, base: Request, name: str) -> Plugin:
    """Find a plugin in the marketplace at `base`. If there is none, `base` may be the plugin."""
    files = _read_files(client, base, [MARKETPLACE_FILE, *PLUGIN_FILES])
    if MARKETPLACE_FILE in files:
        return find_plugin(files[MARKETPLACE_FILE], name, base.source)
    own_names = set()
    for path, data in files.items():
        own_name, _ = read_plugin_manifest(data, path, ".", base.source)
        own_names.add(own_name)
    if name in own_names:
        return Plugin(name)
    hint = "--follow takes all of its skills"
    if own_names:
        hint = f"it is the plugin `{min(own_names)}`"
    raise NoSuchPluginError(
        f"{base.source.label} has no {MARKETPLACE_FILE}, and is not the plugin `{name}`",
        hint=hint,
    )


def plugin_skills(client: Client, base: Request, plugin: Plugin) -> PluginSkills:
    """Find a plugin's skills.

    `base` is where the plugin's paths start: at its marketplace, or in its own repository.
    """
    root = plugin.root
    listed, parts = list(plugin.contents.folders or ()), set(plugin.contents.other_parts)
    is_list_complete = not plugin.is_strict and plugin.contents.folders is not None

    files = _read_files(client, base, [_join(root, path) for path in (*PLUGIN_FILES, *_PART_FILES)])
    for path, part in _PART_FILES.items():
        if _join(root, path) in files:
            parts.add(part)
    manifests = [_join(root, path) for path in PLUGIN_FILES if _join(root, path) in files]
    if manifests and not is_list_complete:
        _, contents = read_plugin_manifest(files[manifests[0]], manifests[0], root, base.source)
        listed += contents.folders or ()
        parts |= contents.other_parts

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


def _invalid_file(path: str, source: Source, error: UsageError) -> ContentError:
    return ContentError(f"{path} of {source.label}: {error.message}", code="bad-marketplace")


def _load_json(data: bytes) -> Mapping[str, Any]:
    if not data:
        raise UsageError(f"it is empty, or larger than {MAX_BROWSED_SIZE // MIB} MiB")
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise UsageError("it must be a JSON object")
    return value


def _after_renames(name: str, renames: Mapping[str, Any], known: Mapping[str, object]) -> str:
    seen = set()
    while name not in known and name not in seen and isinstance(renames.get(name), str):
        seen.add(name)
        name = renames[name]
    return name


def _parse_entry(
    entry: Mapping[str, Any], metadata: Mapping[str, Any], marketplace_source: Source
) -> Plugin:
    name, source = entry["name"], entry.get("source")
    try:
        if isinstance(source, str):
            is_bare = not source.startswith("./") and source != "."
            start = _resolve_inside(".", _text(metadata, "pluginRoot") or ".") if is_bare else "."
            remote, root = None, _resolve_inside(start, source)
        elif isinstance(source, dict):
            remote = _parse_remote(source, marketplace_source)
            root = _resolve_inside(".", _text(source, "path") or ".")
        else:
            raise UsageError("`source` must be a path or an object")
        is_strict = entry.get("strict", True)
        if not isinstance(is_strict, bool):
            raise UsageError("`strict` must be true or false")
        return Plugin(name, remote, root, _parse_contents(entry, root), is_strict)
    except UsageError as error:
        raise UsageError(f"the plugin `{name}`: {error.message}") from None


def _parse_remote(source: Mapping[str, Any], marketplace_source: Source) -> Request:
    kind = _text(source, "source")
    if kind in _REFUSED_SOURCES:
        raise UsageError(f"its `{kind}` source {_REFUSED_SOURCES[kind]}")
    if kind not in ("github", "url", "git-subdir"):
        raise UsageError(f"`{kind}` is not a known kind of source")
    url = _text(source, "url") or _text(source, "repo")
    if kind == "github" and not is_github_shorthand(url):
        raise UsageError("`repo` must be owner/repo")
    repository = git_source(url)
    if not marketplace_source.may_refer_to(repository):
        raise UsageError(f"`{url}` is on this machine, outside the marketplace's repository")
    if sha := _text(source, "sha").lower():
        if not is_commit_id(sha):
            raise UsageError("`sha` must be a full commit id")
        return Request(repository, sha)
    return Request(repository, check_ref(_text(source, "ref") or HEAD))


def _parse_contents(fields: Mapping[str, Any], root: str) -> Contents:
    parts = frozenset(part for key, part in _PART_KEYS.items() if fields.get(key))
    listed = fields.get("skills")
    if listed is None:
        return Contents(None, parts)
    paths = listed if isinstance(listed, list) else [listed]
    if not all(isinstance(path, str) for path in paths):
        raise UsageError("`skills` must be a path or a list of paths")
    return Contents(tuple(_resolve_inside(root, path) for path in paths), parts)


def _resolve_inside(folder: str, path: str) -> str:
    """Join `path` to `folder`, and raise if the result is outside the repository."""
    clean = clean_path(path)
    joined = posixpath.normpath(f"{folder}/{clean}")
    if re.match(r"[/~]|.*:", clean) or joined.partition("/")[0] == "..":
        raise UsageError(f"`{path}` leads outside the repository")
    if not joined.isprintable():
        raise UsageError(f"`{path}` is not a path")
    return joined


def _text(fields: Mapping[str, Any], key: str) -> str:
    value = fields.get(key)
    if not isinstance(value, str | None):
        raise UsageError(f"`{key}` must be a string")
    return value or ""


def _object(fields: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = fields.get(key)
    if not isinstance(value, dict | None):
        raise UsageError(f"`{key}` must be an object")
    return value or {}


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
