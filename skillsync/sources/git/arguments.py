"""A repository on the command line. No part of the argument is passed over in silence."""

import posixpath
import re
from dataclasses import replace

from skillsync.content.paths import is_skill_file
from skillsync.errors import NotFoundError, SkillsyncError, UsageError
from skillsync.shell import command_line, quote
from skillsync.sources.arguments import Argument, Place
from skillsync.sources.git.addresses import Address, read_address
from skillsync.sources.git.pages import GITHUB, Page
from skillsync.sources.git.refs import HEAD, check_ref, is_commit_id, is_ref
from skillsync.sources.git.spec import GitSource, git_source
from skillsync.sources.source import Want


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
