"""Parses a git repository on the command line. No part of the argument is silently ignored.

The forms are:

    owner/repo[/path][@ref-or-skill][#ref[@skill]]    on GitHub
    a repository's URL, or that of a page in `_PAGES`, with the same endings
"""

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from skillsync.content.paths import is_skill_file
from skillsync.errors import NotFoundError, SkillsyncError, UsageError
from skillsync.escape import command_line, quote
from skillsync.sources.client import Argument, Place
from skillsync.sources.git.spec import HEAD, GitSource, git_source, is_ref, request_for
from skillsync.sources.source import Request, holds_a_token, is_commit_id, refuse_credentials

GITHUB = "https://github.com"

_HOST = r"https?://[^/]+"
_ON_GITHUB = r"https://github\.com/[^/]+/[^/]+"
_ARCHIVE = r"\.(?:zip|tar\.gz|tar\.bz2|tar)"
_FULL_REF = r"(?:refs/(?:heads|tags)/)?"

# Each row is a pattern for a page's URL and, unless that has a `url` group, a template for the
# repository's URL. The first match wins. The group `both` is a ref followed by a path: only the
# repository can tell where one ends.
_PAGES = (
    (rf"(?P<url>{_ON_GITHUB})/(?:tree|blob|raw|commits)/{_FULL_REF}(?P<both>.+)", ""),
    (rf"(?P<url>{_ON_GITHUB})/(?:commit|releases/tag)/(?P<ref>.+)", ""),
    (rf"(?P<url>{_ON_GITHUB})/archive/{_FULL_REF}(?P<ref>.+){_ARCHIVE}", ""),
    (rf"(?P<url>{_ON_GITHUB})(?:/(?P<path>.+))?", ""),
    (
        rf"https://raw\.githubusercontent\.com/(?P<name>[^/]+/[^/]+)/{_FULL_REF}(?P<both>.+)",
        GITHUB + "/{name}",
    ),
    (
        r"https?://(?:www\.)?skills\.sh/(?P<name>[^/]+/[^/]+)(?:/(?P<skill>[^/]+).*)?",
        GITHUB + "/{name}",
    ),
    # GitLab
    (rf"(?P<url>{_HOST}/.+?)/-/(?:tree|blob|raw|commits)/(?P<both>.+)", ""),
    (rf"(?P<url>{_HOST}/.+?)/-/(?:commit|tags|releases)/(?P<ref>.+)", ""),
    (rf"(?P<url>{_HOST}/.+?)/-/archive/(?P<ref>.+)/[^/]+{_ARCHIVE}", ""),
    # Azure DevOps, which has the rest in its query
    (rf"(?P<url>{_HOST}/(?:.+/)?_git/[^/]+)", ""),
    # Bitbucket's own servers, then its cloud
    (
        rf"(?P<host>{_HOST}(?:/[^/]+)??)/projects/(?P<project>[^/]+)/repos/(?P<name>[^/]+)"
        r"/(?:browse|raw)(?:/(?P<path>.+))?",
        "{host}/scm/{project}/{name}.git",
    ),
    (r"(?P<url>https://bitbucket\.org/[^/]+/[^/]+)/(?:src|raw)/(?P<both>.+)", ""),
    # Gitea, Forgejo and Codeberg
    (rf"(?P<url>{_HOST}/.+?/[^/]+)/(?:src|raw)/(?:branch|tag|commit)/(?P<both>.+)", ""),
    # SourceHut
    (rf"(?P<url>{_HOST}/~[^/]+/[^/]+)/tree/(?P<ref>.+?)/item/(?P<path>.+)", ""),
    # Gitiles
    (rf"(?P<url>{_HOST}/.+?)/\+/{_FULL_REF}(?P<both>.+)", ""),
    # GitHub Enterprise, Gitee, Hugging Face and older GitLab
    (rf"(?P<url>{_HOST}/[^/]+/.+?)/(?:tree|blob|raw)/{_FULL_REF}(?P<both>.+)", ""),
)
# Query keys that only change how a page looks.
_VIEW_KEYS = re.compile(r"tab|plain|raw|ref_type|inline|display|_a|anchor|utm_\w+")

_SHORTHAND = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+([/@].*)?", re.ASCII | re.DOTALL)
_HOST_FIRST = re.compile(r"([^/@]+@)?([\w-]+\.)+[a-z]{2,}/[^:]+", re.ASCII)
_SUFFIX = re.compile(
    rf"(?P<before>{re.escape(GITHUB)}/[^/]+/[^/@]+(/(?!(tree|blob|raw|commits|releases|archive)/)"
    r"[^@]*[^/@])?|.+?\.git)@(?P<word>.*)"
)
# These hosts' clone URLs start with the account's name. It is no secret, and git does not need it.
_NAMED_ACCOUNT = re.compile(
    r"(?<=^https://)[^/:@]+@(?=(dev\.azure\.com|[\w-]+\.visualstudio\.com|bitbucket\.org)/)"
)
_OTHER_GITHUB_PAGES = ("issues", "pull", "pulls", "releases", "wiki", "discussions", "compare")


class Page(NamedTuple):
    """The repository that a git host's web page shows, and what it shows of it."""

    url: str  # of the repository
    ref: str = ""
    path: str = ""
    ref_and_path: str = ""
    skill: str = ""
    unused_keys: tuple[str, ...] = ()  # of the query; values are left out, as they can be secrets
    is_view: bool = False  # it shows files or a commit, so a `#fragment` may be an anchor


class Pasted(NamedTuple):
    """The parts of an argument, before the repository is asked what they mean."""

    page: Page
    suffix: str | None = None  # after `@`: a ref, or else a skill
    fragment: str = ""  # after `#`: a ref, or else an anchor on the page
    skill: str = ""
    had_account_name: bool = False


def read_page(url: str) -> Page | None:
    """Parse the URL, without its fragment, of a git host's page. None if it has no known form."""
    url, _, query = url.partition("?")
    for pattern, template in _PAGES:
        match = re.fullmatch(pattern, url.rstrip("/"))
        if match is None:
            continue
        groups = match.groupdict("")
        page = Page(
            url=groups.get("url") or template.format(**groups),
            ref=unquote(groups.get("ref", "")),
            path=unquote(groups.get("path", "")),
            ref_and_path=unquote(groups.get("both", "")),
            skill=unquote(groups.get("skill", "")),
        )
        page = page._replace(is_view=bool(page.ref or page.ref_and_path or page.skill))
        return _with_query(page, dict(parse_qsl(query, keep_blank_values=True)))
    return None


def parse_repository(argument: Argument) -> Place:
    """Parse a repository on the command line. This may list the repository's refs."""
    _refuse_lookalikes(argument)
    try:
        pasted = _prefer_repository_to_page(_split_argument(argument.text), argument)
        parsed = _interpret(pasted, argument)
    except UsageError as error:
        error.hint = _npx_prefix_hint(argument.text) or error.hint
        raise
    notices = list(parsed.notices)
    if pasted.had_account_name:
        notices.append("the account's name is left out of the URL; git asks its credential helper")
    if pasted.page.unused_keys:
        notices.append(f"the URL's {', '.join(pasted.page.unused_keys)} is not used")
    return parsed._replace(notices=tuple(notices))


def _with_query(page: Page, query: Mapping[str, str]) -> Page:
    unused_keys = []
    for key, value in query.items():
        has_no_ref = not (page.ref or page.ref_and_path)
        if key == "path" and not (page.path or page.ref_and_path):
            page = page._replace(path=value.strip("/"))
        elif key == "version" and has_no_ref and value.startswith(("GB", "GT", "GC")):
            page = page._replace(ref=value[2:])  # Azure's branch, tag or commit
        elif key in ("at", "ref") and has_no_ref:
            page = page._replace(ref=value)
        elif not _VIEW_KEYS.fullmatch(key):
            unused_keys.append(key if value else "query")
    return page._replace(unused_keys=tuple(unused_keys), is_view=page.is_view or "tab" in query)


def _split_argument(written: str) -> Pasted:
    if re.match(r"git:(?!//).+#", written):  # as the lock and `list` write it
        url, _, path = written.removeprefix("git:").partition("#")
        return Pasted(Page(url, path=path))
    text, _, ending = written.removeprefix("git+").partition("#")
    fragment, _, skill = unquote(ending).partition("@")
    text, removed_count = _NAMED_ACCOUNT.subn("", _with_scheme(text))
    refuse_credentials(f"{text}#{ending}".replace("?", "-"))  # a password can contain `#` or `?`

    suffix = None
    if match := _SUFFIX.fullmatch(text):
        text, suffix = match["before"], match["word"]
    page = read_page(text) or _read_bare_url(text)
    refuse_credentials(page.url)
    if "://" in written:
        _refuse_other_pages(page)
    if skill and page.skill not in ("", skill):
        raise UsageError(f"two skills are given: {page.skill}, {skill}")
    return Pasted(page, suffix, fragment, skill or page.skill, bool(removed_count))


def _read_bare_url(text: str) -> Page:
    """Parse a repository's own URL, to which a browser may have added a query."""
    url, _, query = text.partition("?")
    if holds_a_token(query):
        refuse_credentials(text)
    return _with_query(Page(url), dict(parse_qsl(query, keep_blank_values=True)))


def without_view_query(url: str) -> str:
    """Drop a URL's query if it only changes how the page looks."""
    bare, _, query = url.partition("?")
    keys = (key for key, _ in parse_qsl(query, keep_blank_values=True))
    return bare if "#" not in query and all(map(_VIEW_KEYS.fullmatch, keys)) else url


def _with_scheme(text: str) -> str:
    if _SHORTHAND.fullmatch(text):
        return f"{GITHUB}/{text}"
    if _HOST_FIRST.fullmatch(text):
        text = f"https://{text}"
    return re.sub(r"(?i)^https?://www\.github\.com(?=/)", GITHUB, text)


def _refuse_other_pages(page: Page) -> None:
    """Raise for a page that shows no files, such as an issue."""
    if re.match(r"https?://(www\.)?skills\.sh(/|$)", page.url):
        raise UsageError("that page of skills.sh shows no repository", hint="give a skill's page")
    if page.url.startswith(GITHUB) and page.path.partition("/")[0] in _OTHER_GITHUB_PAGES:
        add = command_line("skillsync add", page.url.removeprefix(f"{GITHUB}/"))
        raise UsageError(
            f"that page of {page.url} shows no folder of the repository",
            hint=f"run `{add}`, or give the URL of a release's zip or tar.gz",
        )


def _refuse_lookalikes(argument: Argument) -> None:
    """Raise for a local folder or `plugin@marketplace` that would be read as a repository."""
    text = argument.text
    if ":" in text:
        return
    folder = re.split("[@#]", text)[0]
    if folder and (argument.cwd / folder).is_dir():
        raise UsageError(
            f"`{folder}` is a folder here, but reads as a repository",
            hint=f"write {quote(f'./{folder}')} for the folder, or the repository's full URL",
        )
    if plugin := re.fullmatch(r"([\w.-]+)@([\w-]+/[\w.-]+)", text):
        add = command_line("skillsync add", plugin[2], options=f"--plugin {quote(plugin[1])}")
        raise UsageError(f"`{text}` reads as a plugin of a marketplace", hint=f"run `{add}`")


def _prefer_repository_to_page(pasted: Pasted, argument: Argument) -> Pasted:
    """Take the whole URL as a repository if git can read that and not the page's repository.

    On a host with nested groups, `group/tree/kit` can be a repository rather than a page.
    """
    page = pasted.page
    if not page.is_view or page.url.startswith(f"{GITHUB}/"):
        return pasted
    whole_url = re.split("[#?]", argument.text)[0]
    if not whole_url.startswith(page.url) or _is_readable(page.url, argument):
        return pasted
    return pasted._replace(page=Page(whole_url)) if _is_readable(whole_url, argument) else pasted


def _is_readable(url: str, argument: Argument) -> bool:
    [(_, result)] = argument.list_versions({HEAD: Request(git_source(url), HEAD)})
    return isinstance(result, NotFoundError) or not isinstance(result, SkillsyncError)


def _interpret(pasted: Pasted, argument: Argument) -> Place:
    """Work out the path, ref and skills, asking the repository which words are refs."""
    page, repository = pasted.page, git_source(pasted.page.url)
    shown_ref, path = page.ref, page.path
    if page.ref_and_path:
        shown_ref, path = _split_at_the_ref(repository, page.ref_and_path, argument)
    file_name = posixpath.basename(path)
    if is_skill_file(file_name) or file_name.lower() == "readme.md":
        path = posixpath.dirname(path)

    refs = [] if argument.revision is None else [argument.revision]
    whole_fragment = f"{pasted.fragment}@{pasted.skill}"  # may be a tag such as `pdf@1.0`
    if pasted.fragment and pasted.skill and not _missing_ref(repository, whole_fragment, argument):
        pasted = pasted._replace(fragment=whole_fragment, skill="")
    skills = [pasted.skill] if pasted.skill else []
    notices, hint = [], ""

    suffix = pasted.suffix
    if suffix is not None:
        not_found = _missing_ref(repository, suffix, argument) if suffix else None
        if not_found:
            skills.append(suffix)
            hint = f"nor is `{suffix}` a branch or tag"
            if not_found.hint:
                hint += f"; {not_found.hint}"
        else:
            refs.append(suffix)

    fragment = pasted.fragment
    if fragment:
        may_be_an_anchor = page.is_view or fragment.lower() == "readme"
        if may_be_an_anchor and _missing_ref(repository, fragment, argument):
            notices.append(
                f"`#{fragment}` is no branch or tag, and is taken for a place on the page"
            )
        else:
            refs.append(fragment)

    # --revision and --range override the ref that a page happens to show.
    if shown_ref not in ("", HEAD) and argument.revision is None and argument.range is None:
        refs.insert(0, shown_ref)
    if len(set(refs)) > 1:
        raise UsageError(f"two refs are given: {', '.join(dict.fromkeys(refs))}")

    source = git_source(repository.url, path)
    requested = request_for(refs[0] if refs else None, argument.range)
    return Place(
        Request(source, requested or HEAD),
        source.url if source.path == "." else f"`{source.path}` in {source.url}",
        names_revision=requested is not None,
        prefers_itself=source.path != ".",
        skills=tuple(skills),
        bare_ref=pasted.suffix if pasted.suffix in refs else "",
        notices=tuple(notices),
        not_found_hint=hint or _not_found_hint(argument.text, pasted.page),
    )


def _missing_ref(repository: GitSource, ref: str, argument: Argument) -> NotFoundError | None:
    """Return the error if the repository has no such ref, or None if it has."""
    if is_commit_id(ref):
        return None
    if not is_ref(ref):
        return NotFoundError(ref)
    [(_, result)] = argument.list_versions({ref: Request(repository, ref)})
    if isinstance(result, NotFoundError):
        return result
    if isinstance(result, SkillsyncError):
        raise result
    return None


def _split_at_the_ref(
    repository: GitSource, ref_and_path: str, argument: Argument
) -> tuple[str, str]:
    """Split a ref from the path after it, taking the longest ref that the repository has.

    A page's URL does not show where a branch such as `fix/a` ends and the path begins.
    """
    parts = ref_and_path.split("/")
    lengths = {}  # how many parts each possible ref takes
    for length in range(2, len(parts) + 1):
        name = "/".join(parts[:length])
        lengths[f"refs/heads/{name}"] = length
        lengths[f"refs/tags/{name}"] = length
    longest = 1
    for ref, result in argument.list_versions({ref: Request(repository, ref) for ref in lengths}):
        if not isinstance(result, SkillsyncError):
            longest = max(longest, lengths[ref])
        elif not isinstance(result, NotFoundError):
            raise result
    return "/".join(parts[:longest]), "/".join(parts[longest:])


def _not_found_hint(text: str, page: Page) -> str:
    """Return what else the argument may have meant, to show if no skill is found there."""
    if page.ref_and_path:
        return "give the page of a folder that holds a SKILL.md"
    if page.path and page.url.startswith(GITHUB):
        name, last = page.url.removeprefix(f"{GITHUB}/"), posixpath.basename(page.path)
        word, kind = (page.path, "pattern") if "*" in page.path else (last, "skill's name")
        add = command_line("skillsync add", name, options=f"--skill {quote(word)}")
        return f"if that is a {kind}, run `{add}`"
    if page.url.startswith("http") and page.url.lower().endswith(".md"):
        return "nor could it be downloaded as a file; to see why, write url: before the URL"
    if page.url.startswith("https:") and not (page.url.startswith(GITHUB) or page.is_view):
        return "nor has it a well-known index; for an archive, write url: before the URL"
    return _npx_prefix_hint(text)


def _npx_prefix_hint(text: str) -> str:
    """Return a hint for `github:` or `gitlab:`, which git reads as a host or a user's alias."""
    host, colon, rest = text.partition(":")
    if colon and host in ("github", "gitlab"):
        add = command_line("skillsync add", f"{host}.com/{rest}")
        return f"for {host}.com, run `{add}`"
    return ""
