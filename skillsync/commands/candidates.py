"""Works out which skills a SOURCE argument of `add` stands for."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from skillsync.content.paths import is_skill_file
from skillsync.errors import ContentError, NotFoundError, UsageError, count, suggestion
from skillsync.resolve.registries import RegistryFlags, registry_want
from skillsync.sources.batch import Sources
from skillsync.sources.path.files import ARCHIVE_SUFFIXES, skill_folders
from skillsync.sources.spec import (
    HEAD,
    LATEST,
    GitSource,
    Want,
    check_ref,
    git_source,
    is_github_shorthand,
    path_source,
    refuse_credentials,
)
from skillsync.workspace.project import Project

if TYPE_CHECKING:
    from skillsync.sources.git.remote import Remote

_GITHUB_PAGE = re.compile(r"(https://github\.com/[^/]+/[^/]+)/(?:tree|blob)/(.+)")
_RESOURCE_NAME = re.compile(r"([a-z-]+:)?projects/[^/]+/locations/")


class Choice(NamedTuple):
    """The options of `add` that narrow a source down."""

    registry: RegistryFlags = RegistryFlags()
    revision: str | None = None
    skills: Sequence[str] = ()
    everything: bool = False
    renamed: bool = False
    ask: Callable[[Mapping[str, str]], Sequence[str]] | None = None  # given names by path


class _Repository(NamedTuple):
    source: GitSource
    ref: str


def find_candidates(
    texts: Sequence[str], choice: Choice, project: Project, sources: Sources, cwd: Path
) -> list[list[Want]]:
    """The skills of each source. One already declared keeps its revision, unless one is given."""
    places = [_parse(text, choice, project, sources, cwd) for text in texts]
    repositories = [place for place in places if isinstance(place, _Repository)]
    sources.prefetch(repositories, for_discovery=not choice.skills)
    declared = dict(project.manifest.skills.values()) | {
        entry.source: entry.requested
        for name, entry in project.lock.items()
        if name in project.manifest.skills and entry.answers(project.manifest.skills[name])
    }
    groups = []
    for text, place in zip(texts, places, strict=True):
        wants = in_repository(*place, choice, sources) if isinstance(place, _Repository) else place
        if not (choice.renamed or choice.revision or text.endswith((f"@{LATEST}", f"@{HEAD}"))):
            wants = [
                Want(source, declared.get(source, asked) if asked in (LATEST, HEAD) else asked)
                for source, asked in wants
            ]
        groups.append(wants)
    return groups


def _parse(
    text: str, choice: Choice, project: Project, sources: Sources, cwd: Path
) -> list[Want] | _Repository:
    text = text.strip()
    if text.startswith("https://github.com/"):  # as copied from a browser
        text = re.split("[?#]", text)[0]
    if page := _GITHUB_PAGE.match(text):
        url = git_source(page[1]).url
        ref, path = _split_ref(sources.remote(url), unquote(page[2]).strip("/"))
        if is_skill_file(posixpath.basename(path)):
            path = posixpath.dirname(path)
        return _Repository(git_source(url, path), check_ref(choice.revision or ref))
    refuse_credentials(text)
    if _is_local(text):
        return _on_disk(Path(os.path.expanduser(text)), choice, project.root, cwd)
    if _RESOURCE_NAME.match(text) or not set("/:") & set(text):
        if choice.skills or choice.everything:
            raise UsageError(f"--skill and --all do not apply to the registry skill `{text}`")
        return [registry_want(project, choice.registry, text, choice.revision)]

    url, at, ref = text.partition("@")
    if not is_github_shorthand(url):
        url, at, ref = text.partition(".git@")
        url += at[:-1]
    if "://" not in url and (cwd / url).is_dir():
        raise UsageError(
            f"`{url}` is a folder here, but reads as a repository",
            hint=f"write ./{url} for the folder, or the repository's full URL",
        )
    if at and choice.revision not in (None, ref):
        raise UsageError(f"two refs are given: {ref}, {choice.revision}")
    wanted = ref if at else HEAD if choice.revision is None else choice.revision
    return _Repository(git_source(url), check_ref(wanted))


def in_repository(source: GitSource, ref: str, choice: Choice, sources: Sources) -> list[Want]:
    snapshot = sources.remote(source.url).snapshot(ref)
    paths = _choose(source.url, source.path, snapshot.is_skill, snapshot.skill_names, choice)
    return [Want(git_source(source.url, path), ref) for path in paths]


def _is_local(text: str) -> bool:
    looks_like_a_path = re.match(r"\.\.?([/\\]|$)|\.\w[^:]*[/\\]|[/\\~]|[A-Za-z]:[/\\]", text)
    return bool(looks_like_a_path) or (":" not in text and text.lower().endswith(ARCHIVE_SUFFIXES))


def _on_disk(given: Path, choice: Choice, root: Path, cwd: Path) -> list[Want]:
    if choice.revision is not None:
        raise UsageError(f"`{given}` is on disk, so it has no revision or ref")
    place = Path(os.path.abspath(cwd / given))
    if is_skill_file(place.name):
        place = place.parent
    if not place.exists():
        raise NotFoundError(f"`{given}` does not exist")
    if choice.skills and not place.is_dir():
        raise UsageError(f"--skill does not apply to `{given}`: an archive holds one skill")

    def is_skill(path: str) -> bool:
        return (place / path).is_dir() and any(map(is_skill_file, os.listdir(place / path)))

    def names(_: str) -> dict[str, str]:
        return {path: _local_name(place / path) for path in skill_folders(place)}

    whole = not place.is_dir() or (is_skill(".") and not (choice.skills or choice.everything))
    paths = ["."] if whole else _choose(str(given), ".", is_skill, names, choice)
    try:
        return [Want(path_source(os.path.relpath(place / path, root))) for path in paths]
    except ValueError:
        raise UsageError(f"`{given}` is on another drive than the project") from None


def _local_name(folder: Path) -> str:
    from skillsync.content.frontmatter import read_front_matter

    with suppress(ContentError, OSError):
        return read_front_matter(next(f for f in folder.iterdir() if is_skill_file(f.name))).name
    return ""


def _choose(
    where: str,
    base: str,
    is_skill: Callable[[str], bool],
    list_names: Callable[[str], Mapping[str, str]],
    choice: Choice,
) -> list[str]:
    """The paths of the chosen skills. A name stands for every copy that has it."""
    words = [word.replace("\\", "/").removesuffix("/SKILL.md") for word in choice.skills]
    paths = {
        word: posixpath.normpath(word if word.startswith(f"{base}/") else f"{base}/{word}")
        for word in words
    }
    if not words and not choice.everything and base != "." and is_skill(base):
        return [base]
    chosen = [path for path in paths.values() if is_skill(path)]
    if words and len(chosen) == len(paths):
        return chosen

    names = list_names(base)
    if not names:
        inside = "" if base == "." else f" under {base}"
        raise NotFoundError(f"{where} has no SKILL.md{inside}")
    for word in (word for word, path in paths.items() if not is_skill(path)):
        matches = [path for path, name in names.items() if name == word] or [
            path for path in names if posixpath.basename(path) == word
        ]
        if not matches:
            hint = suggestion(word, [*names.values(), *names])
            details = () if hint else _menu(names)
            raise NotFoundError(f"{where} has no skill `{word}`", details=details, hint=hint)
        chosen += matches
    if words:
        return chosen
    if choice.everything or len({name or path for path, name in names.items()}) == 1:
        return list(names)
    if choice.ask:
        return list(choice.ask(names))
    raise UsageError(
        f"{where} has {count(len(names), 'skill')}",
        details=_menu(names),
        hint="choose with --skill NAME-OR-PATH, or take them all with --all",
    )


def _menu(names: Mapping[str, str]) -> list[str]:
    width = min(40, max(len(name or "(broken)") for name in names.values()))
    return [f"{name or '(broken)':<{width}}  {path}" for path, name in names.items()]


def _split_ref(remote: "Remote", rest: str) -> tuple[str, str]:
    """A page's URL does not show where a branch such as `fix/a` ends and the path begins."""
    parts = rest.split("/")
    for end in range(len(parts), 1, -1):
        ref = "/".join(parts[:end])
        if f"refs/heads/{ref}" in remote.refs or f"refs/tags/{ref}" in remote.refs:
            return ref, "/".join(parts[end:])
    return parts[0], "/".join(parts[1:])
