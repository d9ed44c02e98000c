"""`rollback`: returns skills to earlier pins, with the paths and patches of that time."""

from collections.abc import Mapping, Sequence
from functools import partial

from skillsync.commands.changeset import Changeset, apply_changeset
from skillsync.commands.only_named import build_changeset_for
from skillsync.commands.session import Session, find_locked, open_session
from skillsync.content.tree import digest
from skillsync.errors import (
    CheckError,
    ContentError,
    NotFoundError,
    PolicyError,
    UsageError,
    attempt,
    raise_together,
)
from skillsync.escape import command_line
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.manifest_edit import set_override
from skillsync.formats.names import SKILL, Named
from skillsync.install.plan import Outcome
from skillsync.reporter import Reporter
from skillsync.resolve.model import Requirement, Resolved
from skillsync.review.base import Base, read_base
from skillsync.settings import Settings
from skillsync.sources.client import require_all
from skillsync.store.store import prove_pins
from skillsync.workspace.declare import Additions, edit_patches, set_paths
from skillsync.workspace.history import EarlierPin, find_earlier_pins, is_shallow
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import PatchEdit, Workspace, find_unfinished_merges


def rollback(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    words: Sequence[str],
    to: str | None = None,
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Outcome:
    """`to` is a git ref or a lock file. Without it, each skill goes to its previous pin."""
    with open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session:
        project = load_project(workspace)
        raise_together(find_unfinished_merges(workspace))
        names = sorted({find_locked(project, word, "roll back") for word in words})
        base = None if to is None else read_base(workspace, to, settings, reporter)
        found = {name: attempt(partial(_find_pin, session, project, name, base)) for name in names}
        pins = dict(require_all(iter(found.items())))
        _require_at_source(session, pins)

        project, pinned = _declare(session, project, pins)
        changeset = build_changeset_for(
            session, project, Named(pinned.keys()), pinned, command="rollback", force=force
        )
        warnings = _back_up_patches(session, changeset, dry_run=dry_run)
        outcome = apply_changeset(session, changeset._replace(goes_back=True), dry_run=dry_run)
    for warning in warnings:
        reporter.warn(warning)
    return outcome


def _find_pin(session: Session, project: Project, name: str, base: Base | None) -> EarlierPin:
    current = project.lock[name]
    if base is None:
        pin = _find_previous(session, project, name)
    elif name in base.lock:
        pin = EarlierPin(base.lock[name], base.commit)
    else:
        info = command_line("skillsync info", name)
        raise UsageError("the lock did not have it then", hint=f"`{info}` lists its earlier pins")

    policy = session.policy.following(project.lock_file.collections)
    if error := policy.check_denied(pin.entry):
        raise error
    if pin.entry.source.local_path is not None:
        raise _is_a_folder(pin.entry)
    if pin.entry.content.patch_from and not _may_stay_a_member(project, name, pin.entry):
        raise UsageError(
            f"that pin has a patch from the lock of {pin.entry.collection}, as it was then",
            hint=f"restore {MANIFEST_FILE} and {LOCK_FILE} with git",
        )
    if pin.entry.own_patch:
        pin = pin._replace(patch=_find_patch(session, project, name, pin))
        session.store.patches.add(pin.patch or b"")
    return pin._replace(entry=pin.entry._replace(is_withdrawn=current.is_withdrawn))


def _find_previous(session: Session, project: Project, name: str) -> EarlierPin:
    """The latest pin that has other content, and is not denied."""
    current = project.lock[name]
    policy = session.policy.following(project.lock_file.collections)
    earlier = find_earlier_pins(project, name, session.settings, session.reporter)
    denied = None
    for pin in earlier:
        if pin.entry.from_outside == current.from_outside:
            continue
        error = policy.check_denied(pin.entry)
        if error is None:
            return pin
        session.reporter.note(f"{name}: passing over a pin, as {error.message}")
        denied = PolicyError("each of its earlier pins is denied")

    if current.source.local_path is not None:
        raise _is_a_folder(current)
    disable = command_line("skillsync disable", project.names.word_for(name, SKILL))
    deepen = ""
    if is_shallow(project.workspace, session.settings, session.reporter):
        deepen = "this clone is shallow, so run `git fetch --unshallow`; or "
    raise denied or UsageError(
        "it has no earlier pin",
        details=["none is in this branch's history, and this machine has replaced none"],
        hint=f"{deepen}`{disable}` switches it off",
    )


def _find_patch(session: Session, project: Project, name: str, pin: EarlierPin) -> bytes:
    texts = [pin.patch, session.store.patches.find(pin.entry.patch)]
    if pin.commit and not any(texts):
        base = read_base(project.workspace, pin.commit, session.settings, session.reporter)
        texts += base.committed_patches([name])
    for text in texts:
        if text and digest(text) == pin.entry.patch:
            return text
    raise CheckError(
        f"the patch that it had at {pin.entry.short_revision} was not committed with that lock",
        hint="choose another commit with --to",
    )


def _require_at_source(session: Session, pins: Mapping[str, EarlierPin]) -> None:
    """The cache is not enough: every other clone must be able to install the pin."""
    policy, entries = session.policy, {name: pin.entry for name, pin in pins.items()}
    for name, entry in entries.items():
        session.store.guard.expect(policy, entry.source, name, entry.collection)
    errors = []
    bare = {name: entry.without_licence() for name, entry in entries.items()}
    for error in prove_pins(session.store, bare, cache=True):
        if isinstance(error, ContentError | NotFoundError):
            name = error.skills[0]
            info = command_line("skillsync info", name)
            error = NotFoundError(
                f"its source no longer has the pin {entries[name].short_revision}",
                details=[error.message],
                hint=f"`{info}` lists its earlier pins; choose another with --to",
            ).about(name)
        errors.append(error)
    raise_together(errors)


def _declare(
    session: Session, project: Project, pins: Mapping[str, EarlierPin]
) -> tuple[Project, dict[str, Resolved]]:
    """Make the manifest ask for the earlier pins, and hold them. Other overrides stay."""
    entries, paths, requests = {}, {}, {}
    for name, pin in pins.items():
        if _may_stay_a_member(project, name, pin.entry):
            entries[name] = pin.entry._replace(collection=project.collection_of(name))
            continue
        entry = entries[name] = pin.entry._replace(collection="", listed_at="", is_withdrawn=False)
        declared = project.manifest.skills.get(name)
        is_same_request = declared and declared.requested == entry.requested
        if not (declared and is_same_request and declared.source.is_sibling(entry.source)):
            requests[name] = entry.request
        elif declared.source != entry.source:
            paths[name] = entry.source.path_in_container
        if owner := project.lock[name].collection:
            session.reporter.note(f"{name} gets its own entry: {owner} does not lead to that pin")

    project = set_paths(project, paths)
    if requests:
        project = Additions(project, requests).declare(session.settings)
    owners = {name: entry.collection for name, entry in entries.items()}
    project = project.with_manifest(set_override(project.manifest.text, "hold", True, owners))

    edits, pinned = {}, {}
    for name, entry in entries.items():
        file, patch = project.patch_file(name), pins[name].patch
        if patch:
            edits[name] = PatchEdit(file, file.saved if file.hash == entry.patch else patch)
        elif name in project.manifest.patches:
            edits[name] = PatchEdit(file, None)
        pinned[name] = Resolved(Requirement.of(name, entry, project.lock[name]), entry)
    return edit_patches(project, entries, edits), pinned


def _may_stay_a_member(project: Project, name: str, entry: LockEntry) -> bool:
    """Whether the skill is a member now, and its collection could have given it that pin."""
    owner = project.collection_of(name)
    record = project.lock_file.collections.get(owner)
    if record is None or (record.is_listed and entry.collection != owner):
        return False
    return record.admits(name, entry.source) and record.matches_member(entry)


def _back_up_patches(session: Session, changeset: Changeset, *, dry_run: bool) -> list[str]:
    """Copy each patch that is about to go, as it may never have been committed, and say so."""
    warnings = []
    for file, text in changeset.project.patch_edits:
        if file.saved is None or file.saved == text:
            continue
        if text:
            change = f"{'would be' if dry_run else 'is'} replaced by the patch of that pin"
        else:
            change = f"{'would be' if dry_run else 'is'} deleted, because that pin had no patch"
        if not dry_run:
            change += f"; a copy is at {session.store.cache.back_up_edits(file.path)}"
        warnings.append(f"{file.label} {change}")
    return warnings


def _is_a_folder(entry: LockEntry) -> UsageError:
    return UsageError(
        f"it comes from `{entry.source.local_path}`, which is its own pin",
        hint="restore that, as with `git restore --source`, and run `skillsync install`",
    )
