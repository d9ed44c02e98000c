"""Offers to add the siblings that skills lack, after `add` or `update` has named them."""

import sys
from collections.abc import Sequence
from pathlib import Path

from skillsync.cli.changes import show_added
from skillsync.cli.console import console
from skillsync.cli.declare import targets_of
from skillsync.commands.add import add
from skillsync.commands.arguments import AddOptions
from skillsync.commands.choice import Choice
from skillsync.commands.remedies import Remedy
from skillsync.errors import Failures, short_list
from skillsync.escape import escape_for_log
from skillsync.interrupts import interrupts
from skillsync.settings import Settings
from skillsync.sources.registry.tables import NO_FLAGS
from skillsync.workspace.workspace import Workspace


def offer_siblings(workspace: Workspace, settings: Settings, remedies: Sequence[Remedy]) -> None:
    """Ask once, if there is a terminal. Only a typed yes adds a skill that nobody has named."""
    offered = [remedy for remedy in remedies if remedy.verb == "add"]
    if not (offered and console.can_ask) or console.quiet:
        return
    names = short_list(sorted({name for remedy in offered for name in remedy.brings}), 20)
    interrupts.stop_ignoring()
    print(escape_for_log(f"Add {names}? [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        return

    for remedy in offered:
        interrupts.stop_ignoring()
        options = AddOptions(
            sources=remedy.sources,
            cwd=Path.cwd().resolve(),
            choice=Choice(remedy.skills),
            flags=NO_FLAGS,
            revision=remedy.revision,
            name=remedy.name,
            range=remedy.range,
            follows=remedy.follows,
            plugins=[remedy.plugin] if remedy.plugin else (),
            from_lock=remedy.from_lock,
            editable=remedy.editable,
        )
        failures, targets = Failures(), targets_of(workspace, None, list(remedy.targets))
        show_added(add(workspace, settings, console, options, failures, targets=targets))
        failures.raise_saved()
