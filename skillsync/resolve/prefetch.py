"""Downloads in one request what listing several collections of a repository will read.

Each would otherwise cost a fetch of its own. This covers the usual layouts: a skill that lies
deeper is fetched when its collection is listed. Errors are ignored, as they come up again then.
"""

from collections.abc import Iterable, Sequence

from skillsync.content.paths import SKILL_FILE
from skillsync.formats.collection import Collection
from skillsync.sources.client import Client
from skillsync.sources.marketplaces import MANIFESTS
from skillsync.sources.plugins import PARTS, locate_plugin
from skillsync.sources.pool import Sources
from skillsync.sources.source import Request


def prefetch(collections: Iterable[Collection], sources: Sources) -> None:
    """Each collection has the pin at which it will be listed."""
    groups: dict[Request, list[Collection]] = {}
    for collection in collections:
        repository = collection.source.container
        if repository and collection.source.has_history and not collection.lock:
            groups.setdefault(Request(repository, collection.revision), []).append(collection)
    commits = {repr(commit): commit for commit, group in groups.items() if len(group) > 1}

    def read(client: Client, key: str) -> None:
        _read_skill_files(client, commits[key], groups[commits[key]])

    for _ in sources.with_clients(commits, read):
        pass


def _read_skill_files(client: Client, commit: Request, collections: Sequence[Collection]) -> None:
    folders, files = [], []
    for collection in collections:
        folder = commit.source.path_to(collection.source) or "."
        if collection.plugin:
            place = Request(collection.source, commit.requested)
            plugin = locate_plugin(client, place, collection.plugin)
            if plugin.remote:
                continue
            folders += [f"{folder}/{listed}" for listed in plugin.contents.folders]
            folder = f"{folder}/{plugin.root}"
            files += [f"{folder}/{path}" for path in (*MANIFESTS, *PARTS)]
        folders += [folder, f"{folder}/skills"]

    for folder, names in client.browse(commit, folders):
        if isinstance(names, list):
            files += [f"{folder}/{name}/{SKILL_FILE}" for name in (".", *names)]
    for _ in client.browse(commit, files):
        pass
