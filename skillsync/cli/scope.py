"""Which manifest a command works on: the nearest project's, or with `-g` the user's own."""

import os
from pathlib import Path

from skillsync.cli.console import console
from skillsync.content.folder import checkout_root
from skillsync.errors import UsageError
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.settings import Settings
from skillsync.workspace.workspace import Workspace


def find_workspace(settings: Settings, *, or_new: bool = False) -> Workspace:
    if console.is_global:
        workspace = Workspace.of_user(settings)
        if not (or_new or workspace.has_manifest):
            raise UsageError(
                f"there is no {manifest_label(workspace)}",
                hint="run `skillsync add`, or set SKILLSYNC_GLOBAL_DIR to where yours is",
            )
        return workspace
    cwd = Path.cwd().resolve()
    workspace = Workspace.find_or_new(cwd) if or_new else Workspace.require(cwd)
    top = checkout_root(cwd) if workspace.root != cwd else None
    if top and not workspace.root.is_relative_to(top):
        console.warn(
            f"using {manifest_label(workspace)}, which is outside this repository; "
            "`skillsync init` starts a project here"
        )
    return workspace


def manifest_label(workspace: Workspace) -> str:
    file = workspace.root / MANIFEST_FILE
    if workspace.is_global:
        return workspace.label_of(file)
    return Path(os.path.relpath(file, Path.cwd().resolve())).as_posix()
