"""Checks what a pin claims against its repository's branches and tags."""

from skillsync.errors import ContentError
from skillsync.reporter import Reporter
from skillsync.sources.git.history import History
from skillsync.sources.git.spec import (
    HEAD,
    is_branch_or_tag,
    may_be_commit_id,
    misleading_ref,
    names_another_commit,
)
from skillsync.sources.source import Pin, is_commit_id


def verify_commit(history: History, name: str, pin: Pin, reporter: Reporter) -> None:
    """Raise unless some branch or tag leads to the pin, and the requested one does."""
    commit = pin.version.revision
    _check_reachable(history, pin)
    if pin.version.tag:
        _check_tag(history, name, pin.version.tag, commit, reporter)
    else:
        _check_requested(history, name, pin.requested or HEAD, commit, reporter)


def check_new_pin(history: History, pin: Pin) -> None:
    """Raise if a new pin is on no branch or tag.

    Hosts also serve the commits of forks, by id and under the refs of pull requests.
    """
    ref = pin.requested or HEAD
    if pin.version.is_content_addressed or pin.version.tag or ref == HEAD:
        return
    if is_commit_id(ref) or not is_branch_or_tag(history.full_name(ref) or ""):
        _check_reachable(history, pin)


def check_abbreviation(history: History, pin: Pin) -> None:
    """Raise if a locked pin's `requested` is the id of another commit in this repository."""
    ref, commit = pin.requested, pin.version.revision
    if not names_another_commit(ref, commit):
        return
    if history.full_name(ref) is None and history.commits_starting_with(ref):
        raise misleading_ref(ref, commit)


def _check_reachable(history: History, pin: Pin) -> None:
    commit = pin.version.revision
    if not history.reaches(commit):
        remedy = "and run `skillsync update`" if pin.is_locked else "or name the fork itself"
        raise ContentError(
            f"the commit {commit} is on no branch or tag of its repository",
            hint="it may come from a fork, or have been force-pushed away; "
            f"ask for a branch or tag, {remedy}",
            code="unreachable-commit",
        )


def _check_tag(history: History, name: str, tag: str, commit: str, reporter: Reporter) -> None:
    """Raise if the tag that a range selected has moved. Only a tag requested by name may move."""
    full_name = history.full_name(f"refs/tags/{tag}")
    if full_name is None:
        reporter.warn(f"{name}: `{tag}` is gone from {history.url}, so it proves nothing")
    elif history.tip(full_name) != commit:
        raise ContentError(
            f"the tag `{tag}` does not name the pinned commit {commit[:12]}",
            hint="the lock was edited, or the tag was moved; `skillsync update` moves the pin",
            code="false-field",
        )


def _check_requested(
    history: History, name: str, ref: str, commit: str, reporter: Reporter
) -> None:
    if may_be_commit_id(ref) and commit.startswith(ref.lower()):
        return
    full_name = history.full_name(ref)
    if full_name is None and may_be_commit_id(ref) and history.commits_starting_with(ref):
        raise misleading_ref(ref, commit)
    if full_name is None:
        reporter.warn(f"{name}: `{ref}` is gone from {history.url}, so it proves nothing")
    elif not history.leads_to(full_name, commit):
        raise ContentError(
            f"`{ref}` does not lead to the pinned commit {commit[:12]}",
            hint="the lock was edited, or the branch or tag was rewritten; "
            "`skillsync update` moves the pin",
            code="false-field",
        )
    elif full_name.startswith("refs/tags/") and history.tip(full_name) != commit:
        reporter.note(f"{name}: the tag `{ref}` names a later commit than the pin")
