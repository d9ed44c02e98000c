"""A repository on the command line: `owner/repo`, a URL, either with `@ref`, or a GitHub page."""

import posixpath
import re
from urllib.parse import unquote

from skillsync.content.paths import is_skill_file
from skillsync.errors import NotFoundError, SkillsyncError, UsageError
from skillsync.sources.arguments import Argument, Place
from skillsync.sources.git.refs import HEAD, check_ref
from skillsync.sources.git.spec import GitSource, git_source, is_github_shorthand
from skillsync.sources.source import Want
from skillsync.sources.values import refuse_credentials

_GITHUB_PAGE = re.compile(r"(https://github\.com/[^/]+/[^/]+)/(?:tree|blob)/(.+)")


def parse_repository(argument: Argument) -> Place:
    text = argument.text
    if text.startswith("https://github.com/"):  # as copied from a browser
        text = re.split("[?#]", text)[0]
    if page := _GITHUB_PAGE.match(text):
        return _page(git_source(page[1]), unquote(page[2]).strip("/"), argument)
    refuse_credentials(text)

    url, ref = _split_at_ref(text)
    if "://" not in url and (argument.cwd / url).is_dir():
        raise UsageError(
            f"`{url}` is a folder here, but reads as a repository",
            hint=f"write ./{url} for the folder, or the repository's full URL",
        )
    if ref is None:
        ref = argument.revision
    elif argument.revision not in (None, ref):
        raise UsageError(f"two refs are given: {ref}, {argument.revision}")
    return _place(git_source(url), ref, argument.range)


def _place(source: GitSource, ref: str | None, range: str | None) -> Place:
    if range is None:
        requested = HEAD if ref is None else check_ref(ref)
    elif ref is None:
        from skillsync.sources.git.releases import range_request

        requested = range_request(range)
    else:
        raise UsageError(f"both a ref and a range are given: {ref}, {range}")
    return Place(
        Want(source, requested),
        source.url if source.path == "." else f"`{source.path}` in {source.url}",
        names_revision=ref is not None or range is not None,
        prefers_itself=source.path != ".",
    )


def _split_at_ref(text: str) -> tuple[str, str | None]:
    """An `@` starts a ref only after `owner/repo` or `.git`. Elsewhere it follows a user."""
    url, at, ref = text.partition("@")
    if at and is_github_shorthand(url):
        return url, ref
    url, at, ref = text.partition(".git@")
    if at:
        return f"{url}.git", ref
    return text, None


def _page(repository: GitSource, ref_and_path: str, argument: Argument) -> Place:
    parts = ref_and_path.split("/")
    length = _ref_length(repository, parts, argument)
    ref, path = "/".join(parts[:length]), "/".join(parts[length:])
    if is_skill_file(posixpath.basename(path)):
        path = posixpath.dirname(path)
    source = git_source(repository.url, path)
    if argument.revision or argument.range is not None:
        return _place(source, argument.revision or None, argument.range)
    return _place(source, None if ref == HEAD else ref, None)


def _ref_length(repository: GitSource, parts: list[str], argument: Argument) -> int:
    """A page's URL does not show where a branch such as `fix/a` ends and the path begins."""
    lengths = {
        f"refs/{group}/{'/'.join(parts[:length])}": length
        for length in range(2, len(parts) + 1)
        for group in ("heads", "tags")
    }
    longest = 1
    for ref, result in argument.list_versions({ref: Want(repository, ref) for ref in lengths}):
        if not isinstance(result, SkillsyncError):
            longest = max(longest, lengths[ref])
        elif not isinstance(result, NotFoundError):
            raise result
    return longest
