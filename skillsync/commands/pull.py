"""Puts one registry skill into a folder, with no manifest and no lock."""

import os
from pathlib import Path

from skillsync.commands.session import Session
from skillsync.content.installed import inspect
from skillsync.content.paths import fold, is_folder_name
from skillsync.errors import CheckError, UsageError
from skillsync.formats.lockfile import Entry
from skillsync.install.installer import refuse_obstacles
from skillsync.install.plan import Action, Step, plan_one
from skillsync.sources.spec import RegistrySource, Want
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import Target, find_root, inside, read_manifest, resolve_targets


def pull(session: Session, want: Want, folder: str) -> tuple[Step, Entry]:
    assert isinstance(want.source, RegistrySource)
    name = want.source.id
    if not is_folder_name(name):
        raise UsageError(f"`{name}` cannot be a folder name", hint="use `skillsync add --name`")
    target = Target(folder.rstrip("/\\"), _destination(session.root, folder))
    _refuse_managed(target, name)

    entry = session.resolver.resolve({name: want})[name]
    session.resolver.tell_notices(name, entry)
    target.path.parent.mkdir(parents=True, exist_ok=True)
    with exclusive(find_root(target.path) or target.path.parent, session.reporter):
        place = target.path / name
        found = inspect(place) if os.path.lexists(place) else None
        step = plan_one(target, name, entry, found, "pull")
        assert step
        refuse_obstacles([step], f"pull {name}", force=session.options.force)
        if step.action is not Action.KEEP:
            session.installer.apply([step], {name: entry}, [target], {}, "pull")
    return step, entry


def _destination(cwd: Path, folder: str) -> Path:
    written = Path(os.path.abspath(cwd / os.path.expanduser(folder)))
    if written != cwd and written.is_relative_to(cwd):
        # The user named a folder in here; a link that came with a repository may not redirect it.
        written = inside(find_root(cwd) or cwd, str(written), f"`{folder}`")
    if written.exists() and not written.is_dir():
        raise UsageError(f"`{folder}` is not a folder")
    return Path(os.path.realpath(written))


def _refuse_managed(target: Target, name: str) -> None:
    if root := find_root(target.path):
        manifest = read_manifest(root)
        managed = {fold(key) for key in manifest.skills}
        for known in resolve_targets(root, manifest):
            if (place := target.path / name).is_relative_to(known.path):
                parts = place.relative_to(known.path).parts
                if parts and fold(parts[0]) in managed:
                    raise CheckError(
                        f"{known.label}/{parts[0]} is managed by skills.toml",
                        hint=f"run `skillsync update {parts[0]}`, or pull into another --dir",
                    )
