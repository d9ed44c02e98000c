"""The web pages of git hosts: which repository each shows, and what in it. Pure."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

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
