"""Checks the inputs, and names the cache."""

import os
from pathlib import Path

from skillsync.errors import UsageError
from skillsync.workspace.project import read_lock_text
from skillsync.workspace.workspace import Workspace

from runner import digest, given, output, project_root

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
        if given(name) not in allowed:
            raise UsageError(f"`{name}` is `{given(name)}`", hint=f"use {' or '.join(allowed)}")
    lock = digest(read_lock_text(Workspace(project_root())) or "")
    default = Path(os.environ["RUNNER_TEMP"], "skillsync-cache")
    cache = Path(os.environ.get("SKILLSYNC_CACHE_DIR") or default).expanduser().absolute()
    cache.mkdir(parents=True, exist_ok=True)
    output("cache", str(cache))
    # A key is written once, and `verify` downloads too little to fill the one `install` needs.
    output("key", f"skillsync-{os.environ['RUNNER_OS']}-{given('command')}-{lock}")
    return 0
