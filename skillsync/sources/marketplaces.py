"""Parses the agents' marketplace files and plugin manifests.

Both are untrusted. They may name folders of their own repository and other repositories on the
network, but no command and nothing else on this machine.
"""

import json
import posixpath
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from skillsync.errors import ContentError, UsageError
from skillsync.limits import MIB
from skillsync.sources.git.spec import HEAD, check_ref, git_source, is_github_shorthand
from skillsync.sources.source import MAX_BROWSED_SIZE, Request, Source, clean_path, is_commit_id

CLAUDE_MARKETPLACE = ".claude-plugin/marketplace.json"
BARE_MARKETPLACE = "marketplace.json"  # other programs use this name too
CLAUDE_MANIFESTS = (".claude-plugin/plugin.json", "plugin.json")
_CODEX_MANIFEST, _CURSOR_MANIFEST = ".codex-plugin/plugin.json", ".cursor-plugin/plugin.json"
_COPILOT_MANIFESTS = (".plugin/plugin.json", "plugin.json", ".github/plugin/plugin.json")
MANIFESTS = tuple(
    dict.fromkeys((*CLAUDE_MANIFESTS, _CODEX_MANIFEST, *_COPILOT_MANIFESTS, _CURSOR_MANIFEST))
)

# Each marketplace file, in the order of the search, and where its plugins have their manifests.
MARKETPLACES = {
    CLAUDE_MARKETPLACE: CLAUDE_MANIFESTS,
    ".agents/plugins/marketplace.json": (_CODEX_MANIFEST, *MANIFESTS),
    ".github/plugin/marketplace.json": (*_COPILOT_MANIFESTS, *MANIFESTS),
    ".cursor-plugin/marketplace.json": (_CURSOR_MANIFEST, *MANIFESTS),
    ".plugin/marketplace.json": (*_COPILOT_MANIFESTS, *MANIFESTS),
    BARE_MARKETPLACE: (*_COPILOT_MANIFESTS, *MANIFESTS),
}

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


class Contents(NamedTuple):
    """What a marketplace's entry or a plugin's manifest says is in the plugin."""

    folders: tuple[str, ...] = ()  # from the repository's root; each is a skill or has skills
    other_parts: frozenset[str] = frozenset()  # such as hooks, which skillsync does not install
    may_be_complete: bool = False  # whether `folders` can stand in place of the `skills` folder


class Plugin(NamedTuple):
    name: str  # after any renames
    remote: Request | None = None  # its repository, if that is not the marketplace's
    root: str = "."
    contents: Contents = Contents()
    manifests: tuple[str, ...] = MANIFESTS  # the first that exists counts
    is_strict: bool = True

    def with_legacy_skills(self) -> "Plugin":
        """With all that an old lock may have: a strict entry's list only added to the default."""
        if not self.is_strict:
            return self
        return self._replace(contents=self.contents._replace(may_be_complete=False))


class Marketplace:
    """One marketplace file. An entry is checked only when its plugin is asked for."""

    def __init__(self, data: bytes, path: str, source: Source) -> None:
        self._path = path
        self._source = source
        try:
            self._fields = _load_json(data)
            entries = self._fields.get("plugins")
            if not isinstance(entries, list):
                raise UsageError("`plugins` must be a list")
        except UsageError as error:
            raise _invalid_file(path, source, error) from None
        self._entries: dict[str, list[Mapping[str, Any]]] = {}  # by name
        self._has_nameless_entry = False
        for entry in entries:
            if isinstance(entry, dict) and isinstance(entry.get("name"), str):
                self._entries.setdefault(entry["name"], []).append(entry)
            else:
                self._has_nameless_entry = True

    @property
    def names(self) -> list[str]:
        return list(self._entries)

    def description(self, name: str) -> str:
        description = self._entries[name][0].get("description")
        return description if isinstance(description, str) else ""

    def find(self, name: str) -> Plugin | None:
        try:
            name = _after_renames(name, _object(self._fields, "renames"), self._entries)
            if name not in self._entries:
                if self._has_nameless_entry:
                    raise UsageError("each of `plugins` must be an object with a `name`")
                return None
            if len(self._entries[name]) > 1:
                raise UsageError(f"several plugins are named `{name}`")
            metadata = _object(self._fields, "metadata")
            plugin = _parse_entry(self._entries[name][0], metadata, self._source)
        except UsageError as error:
            raise _invalid_file(self._path, self._source, error) from None
        return plugin._replace(manifests=MARKETPLACES[self._path])


def read_plugin_manifest(data: bytes, path: str, root: str, base: Source) -> tuple[str, Contents]:
    """Parse a plugin.json, and return the plugin's name and contents.

    Cursor's list of skills replaces the default folder, and the other agents' lists add to it.
    """
    try:
        fields = _load_json(data)
        contents = _parse_contents(fields, root, may_be_complete=path.endswith(_CURSOR_MANIFEST))
        return _text(fields, "name"), contents
    except UsageError as error:
        raise _invalid_file(path, base, error) from None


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
    name = entry["name"]
    try:
        source = _usual_form(entry.get("source"))
        if isinstance(source, str):
            is_bare = not source.startswith("./") and source != "."
            start = _resolve_inside(".", _text(metadata, "pluginRoot") or ".") if is_bare else "."
            remote, root = None, _resolve_inside(start, source)
        else:
            remote = _parse_remote(source, marketplace_source)
            root = _resolve_inside(".", _text(source, "path") or ".")
        is_strict = entry.get("strict", True)
        if not isinstance(is_strict, bool):
            raise UsageError("`strict` must be true or false")
        # The plugins at a marketplace's root share its `skills` folder, and each lists its part.
        contents = _parse_contents(entry, root, may_be_complete=root == "." and not remote)
        return Plugin(name, remote, root, contents, is_strict=is_strict)
    except UsageError as error:
        raise UsageError(f"the plugin `{name}`: {error.message}") from None


def _usual_form(source: object) -> str | Mapping[str, Any]:
    """An entry's source as a path in the marketplace, or as an object that names a repository.

    Cursor also writes a repository as a string, and Codex writes a path as an object.
    """
    if isinstance(source, str):
        is_a_url = re.match(r"(https?|ssh|git)://|[\w.-]+@[\w.-]+:", source)
        return {"source": "url", "url": source} if is_a_url else source
    if not isinstance(source, dict):
        raise UsageError("`source` must be a path or an object")
    kind, url, path = (_text(source, key) for key in ("source", "url", "path"))
    if kind in ("local", "") and path:
        return path
    is_pinned = source.get("ref") or source.get("sha")
    if kind in ("url", "git-subdir") and re.match(r"\.(/|$)", url) and not is_pinned:
        return f"./{_resolve_inside(_resolve_inside('.', url), path or '.')}"
    return source


def _parse_remote(source: Mapping[str, Any], marketplace_source: Source) -> Request:
    kind = _text(source, "source")
    if kind in _REFUSED_SOURCES:
        raise UsageError(f"its `{kind}` source {_REFUSED_SOURCES[kind]}")
    if kind == "local":
        raise UsageError("its `local` source has no `path`")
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


def _parse_contents(fields: Mapping[str, Any], root: str, *, may_be_complete: bool) -> Contents:
    parts = frozenset(part for key, part in _PART_KEYS.items() if fields.get(key))
    listed = fields.get("skills")
    if listed is None:
        return Contents(other_parts=parts)
    paths = listed if isinstance(listed, list) else [listed]
    if not all(isinstance(path, str) for path in paths):
        raise UsageError("`skills` must be a path or a list of paths")
    folders = tuple(_named_folder(_resolve_inside(root, path)) for path in paths)
    return Contents(folders, parts, may_be_complete)


def _named_folder(path: str) -> str:
    """`skills/*` and `skills/*/SKILL.md` mean the folder `skills`, and a file means its folder."""
    parts = path.split("/")
    while parts and parts[-1] in ("*", "**", "SKILL.md"):
        parts.pop()
    return "/".join(parts) or "."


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
