"""Plugin marketplaces, in any source whose files can be browsed."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from skillsync.content.paths import is_dropped, is_skill_file
from skillsync.errors import ContentError, NotFoundError, UsageError, some, suggestion
from skillsync.limits import MIB
from skillsync.sources.client import Client, Member, read_about, usable_members
from skillsync.sources.git.spec import HEAD, check_ref, git_source, is_github_shorthand
from skillsync.sources.source import (
    LARGEST_BROWSED,
    MOST_PATHS_SEARCHED,
    Source,
    Want,
    clean_path,
    is_commit_id,
)

# JOINED sources.plugins.marketplace:
# Reads a marketplace and a plugin's manifest. Pure.
#
# Both are untrusted. They can name folders of their own repository, and other repositories on the
# network: no command, and nothing else on this machine.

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


class NoSuchPluginError(NotFoundError):
    """The source was read, and does not offer the plugin."""


class Contents(NamedTuple):
    """What a marketplace's entry or a plugin's manifest says is in the plugin."""

    folders: tuple[str, ...] | None  # from the top; each is a skill, or holds skills
    other_parts: frozenset[str]


class Plugin(NamedTuple):
    name: str  # after any renames
    remote: Want | None = None  # the top of its repository, if that is not the marketplace's
    root: str = "."
    contents: Contents = Contents(None, frozenset())
    is_strict: bool = True  # if not, the entry's list of skills is the whole of them


def find_plugin(data: bytes, name: str, home: Source) -> Plugin:
    """`home` is where the marketplace is. Only the entry of this plugin need be sound."""
    try:
        marketplace = _load(data)
        entries = marketplace.get("plugins")
        if not isinstance(entries, list):
            raise UsageError("`plugins` must be a list")
        by_name: dict[str, list[Mapping[str, Any]]] = {}
        for entry in entries:
            if isinstance(entry, dict) and isinstance(entry.get("name"), str):
                by_name.setdefault(entry["name"], []).append(entry)

        current = _after_renames(name, _object(marketplace, "renames"), by_name)
        if current not in by_name and len(entries) > sum(map(len, by_name.values())):
            raise UsageError("each of `plugins` must be an object with a `name`")
        if current not in by_name:
            known = f"it has {some(sorted(by_name), 10) or 'none'}"
            raise NoSuchPluginError(
                f"{MARKETPLACE_FILE} of {home.label} has no plugin `{name}`",
                hint=suggestion(name, by_name) or known,
            )
        if len(by_name[current]) > 1:
            raise UsageError(f"several plugins are named `{current}`")
        return _plugin(by_name[current][0], _object(marketplace, "metadata"), home)
    except UsageError as error:
        raise _refused(MARKETPLACE_FILE, home, error) from None


def read_plugin_manifest(data: bytes, path: str, root: str, top: Source) -> tuple[str, Contents]:
    """The plugin's name and contents."""
    try:
        fields = _load(data)
        return _text(fields, "name"), _contents(fields, root)
    except UsageError as error:
        raise _refused(path, top, error) from None


def _refused(path: str, source: Source, error: UsageError) -> ContentError:
    return ContentError(f"{path} of {source.label}: {error.message}", code="bad-marketplace")


def _load(data: bytes) -> Mapping[str, Any]:
    if not data:
        raise UsageError(f"it is empty, or larger than {LARGEST_BROWSED // MIB} MiB")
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


def _plugin(entry: Mapping[str, Any], metadata: Mapping[str, Any], home: Source) -> Plugin:
    name, source = entry["name"], entry.get("source")
    try:
        if isinstance(source, str):
            is_bare = not source.startswith("./") and source != "."
            base = _inside(".", _text(metadata, "pluginRoot") or ".") if is_bare else "."
            remote, root = None, _inside(base, source)
        elif isinstance(source, dict):
            remote, root = _remote(source, home), _inside(".", _text(source, "path") or ".")
        else:
            raise UsageError("`source` must be a path or an object")
        is_strict = entry.get("strict", True)
        if not isinstance(is_strict, bool):
            raise UsageError("`strict` must be true or false")
        return Plugin(name, remote, root, _contents(entry, root), is_strict)
    except UsageError as error:
        raise UsageError(f"the plugin `{name}`: {error.message}") from None


def _remote(source: Mapping[str, Any], home: Source) -> Want:
    kind = _text(source, "source")
    if kind in _REFUSED_SOURCES:
        raise UsageError(f"its `{kind}` source {_REFUSED_SOURCES[kind]}")
    if kind not in ("github", "url", "git-subdir"):
        raise UsageError(f"`{kind}` is not a known kind of source")
    url = _text(source, "url") or _text(source, "repo")
    if kind == "github" and not is_github_shorthand(url):
        raise UsageError("`repo` must be owner/repo")
    repository = git_source(url)
    if not home.may_refer_to(repository):
        raise UsageError(f"`{url}` is on this machine, outside the marketplace's repository")
    if sha := _text(source, "sha").lower():
        if not is_commit_id(sha):
            raise UsageError("`sha` must be a full commit id")
        return Want(repository, sha)
    return Want(repository, check_ref(_text(source, "ref") or HEAD))


def _contents(fields: Mapping[str, Any], root: str) -> Contents:
    parts = frozenset(words for key, words in _PART_KEYS.items() if fields.get(key))
    listed = fields.get("skills")
    if listed is None:
        return Contents(None, parts)
    paths = listed if isinstance(listed, list) else [listed]
    if not all(isinstance(path, str) for path in paths):
        raise UsageError("`skills` must be a path or a list of paths")
    return Contents(tuple(_inside(root, path) for path in paths), parts)


def _inside(folder: str, path: str) -> str:
    """A path that is given from `folder`, as one from the top."""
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


# JOINED sources.plugins.skills:
# Finds a plugin in its source, and the skills in the plugin.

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
