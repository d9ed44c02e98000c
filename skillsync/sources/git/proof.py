"""Asks a repository whether a pinned commit is where the lock says it was found."""

from collections.abc import Iterator, Mapping

from skillsync.errors import ContentError, SkillsyncError
from skillsync.reporter import Reporter
from skillsync.sources.git.history import History
from skillsync.sources.git.refs import HEAD, may_be_commit_id, names_another_commit
from skillsync.sources.git.spec import misleading_ref
from skillsync.sources.source import Pin


def prove_commits(
    history: History, pins: Mapping[str, Pin], reporter: Reporter
) -> Iterator[SkillsyncError]:
    """Yield an error for each pin that no branch or tag, or not the requested one, leads to."""
    for name, pin in pins.items():
        try:
            _check_reachable(history, pin.version.revision)
            _check_requested(history, name, pin.requested or HEAD, pin.version.revision, reporter)
        except SkillsyncError as error:
            yield error.about(name)


def check_abbreviation(history: History, pin: Pin) -> None:
    """Refuse a locked pin whose `requested` is, to this repository, the id of another commit."""
    ref, commit = pin.requested, pin.version.revision
    if not (pin.is_locked and names_another_commit(ref, commit)):
        return
    if history.full_name(ref) is None and history.commits_starting_with(ref):
        raise misleading_ref(ref, commit)


def _check_reachable(history: History, commit: str) -> None:
    if not history.reaches(commit):
        raise ContentError(
            f"the commit {commit} is on no branch or tag of its repository",
            hint="it may come from a fork, or have been force-pushed away; "
            "ask for a branch or tag, and run `skillsync update`",
            code="unreachable-commit",
        )


def _check_requested(
    history: History, name: str, ref: str, commit: str, reporter: Reporter
) -> None:
    if may_be_commit_id(ref) and commit.startswith(ref.lower()):
        return
    full_name = history.full_name(ref)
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
