"""Takes apart what people paste for a repository. Pure.

owner/repo[/path][@ref-or-skill][#ref[@skill]]    on GitHub
a URL, or a page of one in `pages.py`, with the same endings
"""

import re
from typing import NamedTuple
from urllib.parse import unquote

from skillsync.errors import UsageError
from skillsync.shell import command_line
from skillsync.sources.git.pages import GITHUB, Page, read_page
from skillsync.sources.values import refuse_credentials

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
