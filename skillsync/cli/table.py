"""The commands, in the groups of `--help`. A command's module is imported only to run it."""

from collections.abc import Callable
from importlib import import_module

# Each command has `module:function` in this package, and a summary.
GROUPS = {
    "Start here": {
        "add": ("add:add", "Add skills to the project, and install them."),
        "install": ("install:install", "Install the skills that the lock pins."),
        "list": ("listing:list_", "List the skills, with their states and revisions."),
        "update": ("update:update", "Update skills to their latest versions."),
        "diff": ("reports:diff", "Review what has changed in the skills."),
        "remove": ("declare:remove", "Remove skills or collections from the project."),
    },
    "Find skills": {
        "search": ("search:search", "Search repositories or a registry for skills."),
        "info": ("info:info", "Show a skill's licence, files, findings and earlier pins."),
        "outdated": ("update:outdated", "Show the updates that are available."),
    },
    "Change a skill, or go back": {
        "patch": ("patch:patch", "Save your edits to a skill, so that updates keep them."),
        "rollback": ("back:rollback", "Return skills to their previous pins, and hold them."),
        "disable": ("back:disable", "Uninstall skills, and keep their pins and patches."),
        "enable": ("back:enable", "Install disabled skills again."),
        "deny": ("back:deny", "Forbid a harmful skill, here and in projects that follow."),
    },
    "Review and check": {
        "approve": ("approve:approve", "Record that you have read skills."),
        "verify": ("verify:verify", "Check that the manifest, lock and installed files agree."),
        "validate": ("local:validate", "Check that the skills on disk are well formed."),
        "export": ("reports:export", "Print licence notices or a bill of materials."),
    },
    "Set up a project": {
        "init": ("declare:init", "Write a new skills.toml."),
        "import": ("declare:import_", "Adopt the skills that `npx skills` installed."),
        "lock": ("lock:lock", "Write the lock without installing, or finish a merge."),
        "trust": ("machine:trust", "Let this project write into a folder, or read from one."),
    },
    "Other tools": {
        "match": ("local:match", "Rank the skills on disk for a request."),
        "pull": ("registry:pull", "Download one registry skill, with no manifest."),
        "cache": ("machine:cache", "Show, empty or fill the cache."),
        "emulator": ("registry:emulator", "Serve a folder as a local, read-only registry."),
    },
}
COMMANDS = {name: row for group in GROUPS.values() for name, row in group.items()}


def load_command(name: str) -> Callable[..., None]:
    module, _, function = COMMANDS[name][0].partition(":")
    command: Callable[..., None] = getattr(import_module(f"skillsync.cli.{module}"), function)
    return command


def summary_of(name: str) -> str:
    return COMMANDS[name][1]
