"""A repository on the command line. No part of the argument is passed over in silence."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from skillsync.content.paths import is_skill_file
from skillsync.errors import NotFoundError, SkillsyncError, UsageError
from skillsync.escape import command_line, quote
from skillsync.sources.client import Argument, Place
from skillsync.sources.git.spec import HEAD, GitSource, check_ref, git_source, is_ref
from skillsync.sources.source import Want, is_commit_id, refuse_credentials

# JOINED sources.git.pages:
# The web pages of git hosts: which repository each shows, and what in it. Pure.

GITHUB = "https://github.com"

_HOST = r"https?://[^/]+"
_ON_GITHUB = r"https://github\.com/[^/]+/[^/]+"
_ARCHIVE = r"\.(?:zip|tar\.gz|tar\.bz2|tar)"
_FULL_REF = r"(?:refs/(?:heads|tags)/)?"

# `both` is a ref and then a path, which only the repository can tell apart. The first match wins.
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
# These only change how a page looks.
_VIEW_KEYS = re.compile(r"tab|plain|raw|ref_type|inline|display|_a|anchor|utm_\w+")


class Page(NamedTuple):
    url: str  # of the repository
    ref: str = ""
    path: str = ""
    ref_and_path: str = ""
    skill: str = ""
    unread: tuple[str, ...] = ()  # keys of the query. A value can be a secret
    is_a_view: bool = False  # a fragment would be a place on the page


def read_page(address: str) -> Page | None:
    """`address` has no fragment."""
    address, _, query = address.partition("?")
    for pattern, template in _PAGES:
        if match := re.fullmatch(pattern, address.rstrip("/")):
            parts = match.groupdict("")
            url = parts.get("url") or template.format(**parts)
            found = (unquote(parts.get(key, "")) for key in ("ref", "path", "both", "skill"))
            ref, path, both, skill = found
            page = Page(url, ref, path, both, skill, is_a_view=bool(ref or both or skill))
            return _with_query(page, dict(parse_qsl(query, keep_blank_values=True)))
    return None


def _with_query(page: Page, query: Mapping[str, str]) -> Page:
    unread = []
    for key, value in query.items():
        has_no_ref = not (page.ref or page.ref_and_path)
        if key == "path" and not (page.path or page.ref_and_path):
            page = page._replace(path=value.strip("/"))
        elif key == "version" and has_no_ref and value.startswith(("GB", "GT", "GC")):
            page = page._replace(ref=value[2:])  # Azure's branch, tag or commit
        elif key in ("at", "ref") and has_no_ref:
            page = page._replace(ref=value)
        elif not _VIEW_KEYS.fullmatch(key):
            unread.append(key if value else "query")
    return page._replace(unread=tuple(unread), is_a_view=page.is_a_view or "tab" in query)


# JOINED sources.git.addresses:
# Takes apart what people paste for a repository. Pure.
#
# owner/repo[/path][@ref-or-skill][#ref[@skill]]    on GitHub
# a URL, or a page of one in `pages.py`, with the same endings

_SHORTHAND = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+([/@].*)?", re.ASCII | re.DOTALL)
_HOST_FIRST = re.compile(r"([^/@]+@)?([\w-]+\.)+[a-z]{2,}/[^:]+", re.ASCII)
_SUFFIX = re.compile(
    rf"(?P<before>{re.escape(GITHUB)}/[^/]+/[^/@]+(/(?!(tree|blob|raw|commits|releases|archive)/)"
    r"[^@]*[^/@])?|.+?\.git)@(?P<word>.*)"
)
# Their clone buttons put the account's name in front. It is no secret, and git can do without it.
_NAMED_ACCOUNT = re.compile(
    r"(?<=^https://)[^/:@]+@(?=(dev\.azure\.com|[\w-]+\.visualstudio\.com|bitbucket\.org)/)"
)
_GITHUBS_OTHER_PAGES = ("issues", "pull", "pulls", "releases", "wiki", "discussions", "compare")


class Address(NamedTuple):
    page: Page
    suffix: str | None = None  # after `@`: a ref, or else a skill
    fragment: str = ""  # after `#`: a ref, or else a place on the page
    skill: str = ""
    has_lost_account: bool = False


def read_address(written: str) -> Address:
    if re.match(r"git:(?!//).+#", written):  # as the lock and `list` write it
        url, _, path = written.removeprefix("git:").partition("#")
        return Address(Page(url, path=path))
    text, _, ending = written.removeprefix("git+").partition("#")
    fragment, _, skill = unquote(ending).partition("@")
    text, lost = _NAMED_ACCOUNT.subn("", _with_scheme(text))
    refuse_credentials(f"{text}#{ending}".replace("?", "-"))  # a password can hold either sign

    suffix = None
    if match := _SUFFIX.fullmatch(text):
        text, suffix = match["before"], match["word"]
    page = read_page(text) or Page(text)
    refuse_credentials(page.url)
    if "://" in written:
        _refuse_other_pages(page)
    if skill and page.skill not in ("", skill):
        raise UsageError(f"two skills are given: {page.skill}, {skill}")
    return Address(page, suffix, fragment, skill or page.skill, bool(lost))


def _with_scheme(text: str) -> str:
    if _SHORTHAND.fullmatch(text):
        return f"{GITHUB}/{text}"
    if _HOST_FIRST.fullmatch(text):
        text = f"https://{text}"
    return re.sub(r"(?i)^https?://www\.github\.com(?=/)", GITHUB, text)


def _refuse_other_pages(page: Page) -> None:
    if re.match(r"https?://(www\.)?skills\.sh(/|$)", page.url):
        raise UsageError("that page of skills.sh shows no repository", hint="give a skill's page")
    if page.url.startswith(GITHUB) and page.path.partition("/")[0] in _GITHUBS_OTHER_PAGES:
        add = command_line("skillsync add", page.url.removeprefix(f"{GITHUB}/"))
        raise UsageError(
            f"that page of {page.url} shows no folder of the repository",
            hint=f"run `{add}`, or give the URL of a release's zip or tar.gz",
        )


def parse_repository(argument: Argument) -> Place:
    _refuse_lookalikes(argument)
    try:
        address = _unless_a_repository(read_address(argument.text), argument)
        place = _resolve(address, argument)
    except UsageError as error:
        error.hint = _npx_prefix_advice(argument.text) or error.hint
        raise
    remarks = list(place.remarks)
    if address.has_lost_account:
        remarks.append("the account's name is left out of the URL; git asks its credential helper")
    if address.page.unread:
        remarks.append(f"the URL's {', '.join(address.page.unread)} is not used")
    return replace(place, remarks=tuple(remarks))


def request_for(ref: str | None, range: str | None) -> str | None:
    """None if neither is given."""
    if range is None:
        return None if ref is None else check_ref(ref)
    if ref is not None:
        raise UsageError(f"both a ref and a range are given: {ref}, {range}")
    from skillsync.sources.git.releases import range_request

    return range_request(range)


def _refuse_lookalikes(argument: Argument) -> None:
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


def _unless_a_repository(address: Address, argument: Argument) -> Address:
    """Where groups nest, `group/tree/kit` can be a repository and no page."""
    page = address.page
    if not page.is_a_view or page.url.startswith(f"{GITHUB}/"):
        return address
    whole = re.split("[#?]", argument.text)[0]
    if not whole.startswith(page.url) or _is_readable(page.url, argument):
        return address
    return address._replace(page=Page(whole)) if _is_readable(whole, argument) else address


def _is_readable(url: str, argument: Argument) -> bool:
    [(_, result)] = argument.list_versions({HEAD: Want(git_source(url), HEAD)})
    return isinstance(result, NotFoundError) or not isinstance(result, SkillsyncError)


def _resolve(address: Address, argument: Argument) -> Place:
    page, repository = address.page, git_source(address.page.url)
    shown_ref, path = page.ref, page.path
    if page.ref_and_path:
        shown_ref, path = _split_at_the_ref(repository, page.ref_and_path, argument)
    if is_skill_file(name := posixpath.basename(path)) or name.lower() == "readme.md":
        path = posixpath.dirname(path)

    refs = [] if argument.revision is None else [argument.revision]
    both = f"{address.fragment}@{address.skill}"  # a tag such as `pdf@1.0`
    if address.fragment and address.skill and not _missing_ref(repository, both, argument):
        address = address._replace(fragment=both, skill="")
    skills, remarks, advice = [address.skill] if address.skill else [], [], ""
    if (word := address.suffix) is not None:
        if word and (absence := _missing_ref(repository, word, argument)):
            skills.append(word)
            advice = "; ".join(filter(None, (f"nor is `{word}` a branch or tag", absence.hint)))
        else:
            refs.append(word)
    if word := address.fragment:
        may_be_an_anchor = page.is_a_view or word.lower() == "readme"
        if may_be_an_anchor and _missing_ref(repository, word, argument):
            remarks.append(f"`#{word}` is no branch or tag, and is taken for a place on the page")
        else:
            refs.append(word)
    # A flag beats the ref that a page happens to show.
    if shown_ref not in ("", HEAD) and argument.revision is None and argument.range is None:
        refs.insert(0, shown_ref)
    if len(set(refs)) > 1:
        raise UsageError(f"two refs are given: {', '.join(dict.fromkeys(refs))}")

    source = git_source(repository.url, path)
    requested = request_for(refs[0] if refs else None, argument.range)
    return Place(
        Want(source, requested or HEAD),
        source.url if source.path == "." else f"`{source.path}` in {source.url}",
        names_revision=requested is not None,
        prefers_itself=source.path != ".",
        skills=tuple(skills),
        bare_ref=address.suffix if address.suffix in refs else "",
        remarks=tuple(remarks),
        advice=advice or _advice(argument.text, address.page),
    )


def _missing_ref(repository: GitSource, word: str, argument: Argument) -> NotFoundError | None:
    """None if the word is a ref of the repository."""
    if is_commit_id(word):
        return None
    if not is_ref(word):
        return NotFoundError(word)
    [(_, result)] = argument.list_versions({word: Want(repository, word)})
    if isinstance(result, NotFoundError):
        return result
    if isinstance(result, SkillsyncError):
        raise result
    return None


def _split_at_the_ref(repository: GitSource, both: str, argument: Argument) -> tuple[str, str]:
    """A page's URL does not show where a branch such as `fix/a` ends and the path begins."""
    parts = both.split("/")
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
    return "/".join(parts[:longest]), "/".join(parts[longest:])


def _advice(text: str, page: Page) -> str:
    """What else the argument may have meant, should the place turn out to hold no skill."""
    if page.ref_and_path:
        return "give the page of a folder that holds a SKILL.md"
    if page.path and page.url.startswith(GITHUB):
        name, last = page.url.removeprefix(f"{GITHUB}/"), posixpath.basename(page.path)
        add = command_line("skillsync add", name, options=f"--skill {quote(last)}")
        return f"if that is a skill's name, run `{add}`"
    if page.url.startswith("http") and page.url.lower().endswith(".md"):
        return "if that is a file and no repository, download it into a folder, and add that"
    if page.url.startswith("https:") and not (page.url.startswith(GITHUB) or page.is_a_view):
        return "nor has it a well-known index; for an archive, write url: before the URL"
    return _npx_prefix_advice(text)


def _npx_prefix_advice(text: str) -> str:
    """To git, `github:` is a host or an alias of the user's."""
    host, colon, rest = text.partition(":")
    if colon and host in ("github", "gitlab"):
        add = command_line("skillsync add", f"{host}.com/{rest}")
        return f"for {host}.com, run `{add}`"
    return ""
