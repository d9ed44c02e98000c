"""The `prepare` step: checks the inputs, and sets the cache's folder and key as outputs."""

import os
from pathlib import Path

from skillsync.errors import UsageError
from skillsync.workspace.project import read_lock_text
from skillsync.workspace.workspace import Workspace

from runner import digest, get_input, project_root, set_output

CHOICES = {
    "command": ("verify", "install", "update"),
    "fail-on": ("high", "medium", "low", "never"),
    "remote": ("true", "false"),
    "strict": ("true", "false"),
    "comment": ("true", "false"),
    "cache": ("true", "false"),
}


def prepare() -> int:
    for name, allowed in CHOICES.items():
        if get_input(name) not in allowed:
            raise UsageError(f"`{name}` is `{get_input(name)}`", hint=f"use {' or '.join(allowed)}")
    lock_hash = digest(read_lock_text(Workspace(project_root())) or "")
    default = Path(os.environ["RUNNER_TEMP"], "skillsync-cache")
    cache = Path(os.environ.get("SKILLSYNC_CACHE_DIR") or default).expanduser().absolute()
    cache.mkdir(parents=True, exist_ok=True)
    set_output("cache", str(cache))
    # The key includes the command: a cache is saved only once, and `verify` downloads less than
    # `install` needs.
    set_output("key", f"skillsync-{os.environ['RUNNER_OS']}-{get_input('command')}-{lock_hash}")
    return 0
