"""`init`, `add`, `remove` and `import`: the commands that write the manifest."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.summary import show_lock_changes, show_steps
from skillsync.commands import declare
from skillsync.commands.candidates import Choice, find_candidates
from skillsync.commands.import_npx import NPX_LOCK_FILE, import_npx_lock
from skillsync.commands.session import Options, open_session
from skillsync.errors import CheckError, UsageError, count
from skillsync.formats.manifest import MANIFEST_FILE, parse_manifest
from skillsync.formats.manifest_edit import new_manifest
from skillsync.install.transaction import Transaction
from skillsync.resolve.registries import RegistryFlags
from skillsync.review.compare import compare
from skillsync.review.text import short_form
from skillsync.sources.spec import VERTEX, Registry
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import find_root, load_project, require_root, resolve_targets


def init(
    project: options.Project = None,
    location: options.Location = None,
    service: options.Service = None,
    target: Annotated[
        list[str] | None, Option(metavar="DIR", help="A folder to install into; repeatable.")
    ] = None,
) -> None:
    """Write a short, commented skills.toml.

    \b
    Examples:
      skillsync init --project acme-ai --location us-central1
      skillsync init --target .claude/skills --target .agents/skills
    """
    root = Path.cwd().resolve()
    project = project or os.environ.get("GOOGLE_CLOUD_PROJECT", "").strip()
    registry = Registry(service or VERTEX, project, location or "")
    if not location:
        try:
            ambient = os.environ.get("GOOGLE_CLOUD_LOCATION", "").strip()
            registry = Registry(registry.service, project, ambient)
        except UsageError as error:  # it is often set for another Google product
            console.warn(f"GOOGLE_CLOUD_LOCATION was not used: {error.message}")
    text = new_manifest(registry, target or ())
    resolve_targets(root, parse_manifest(text))
    with exclusive(root, console), Transaction() as change:
        if find_root(root) == root:
            raise CheckError(f"{MANIFEST_FILE} already exists", hint="edit it, or use `add`")
        change.put_file(root / MANIFEST_FILE, text.encode())
        change.commit()
    console.status(f"Wrote {MANIFEST_FILE}. Declare a skill with `skillsync add`.")


def add(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", show_default=False)],
    revision: Annotated[
        str | None,
        Option("--revision", "--ref", metavar="REV", help="A revision, branch, tag or commit."),
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The folder to install it as.")
    ] = None,
    skill: Annotated[
        list[str] | None,
        Option(metavar="NAME-OR-PATH", help="A skill of a repository or folder; repeatable."),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every skill of the source.")] = False,
    registry: options.RegistryName = None,
    service: options.Service = None,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
    force: options.Force = False,
    dry_run: options.DryRun = False,
) -> None:
    """Declare, lock and install skills.

    SOURCE is a registry id, ID@REVISION or a resource name; OWNER/REPO, OWNER/REPO@REF, a git
    URL or a GitHub tree URL; or a ./folder, .zip or .skill file.

    \b
    Examples:
      skillsync add report-writer --project acme-ai --location us-central1
      skillsync add sql-review@4500503402626678784
      skillsync add anthropics/skills --skill pdf
      skillsync add ../style/house-style
    """
    if skill and everything:
        raise UsageError("--skill and --all exclude one another")
    cwd = Path.cwd().resolve()
    flags = RegistryFlags(registry, service, project, location)
    can_ask = console.can_ask
    choice = Choice(flags, revision, skill or (), everything, bool(name), _ask if can_ask else None)
    settings = Options("add", endpoint, force=force, dry_run=dry_run)
    with open_session(find_root(cwd) or cwd, console, settings) as run:
        loaded = declare.load_or_start(run.root)
        groups = find_candidates(sources, choice, loaded, run.sources, cwd)
        entries = declare.name_skills(run, groups, name)
        outcome = declare.add_skills(run, loaded, entries, run.sparing(entries), registry)
        before, after = outcome.before, outcome.after
        for change in compare(before, after, run.resolver, loaded.targets, diffs=False):
            console.status(*short_form(change))
    if added := sum(before.get(key) != after[key] for key in entries):
        console.status(f"{'Would add' if dry_run else 'Added'} {count(added, 'skill')}.")
    else:
        console.status("Already declared. `skillsync update` moves a pin.")


def remove(
    names: Annotated[list[str], Argument(metavar="NAME...", show_default=False)],
    force: options.Force = False,
    dry_run: options.DryRun = False,
) -> None:
    """Undeclare, unlock and delete skills.

    \b
    Example:
      skillsync remove report-writer sql-review
    """
    settings = Options("remove", force=force, dry_run=dry_run)
    with open_session(require_root(Path.cwd()), console, settings) as run:
        outcome = declare.remove(run, load_project(run.root), set(names))
    show_steps(outcome, dry_run=dry_run)


def import_(
    file: Annotated[str, Argument(metavar="[FILE]")] = NPX_LOCK_FILE,
    dry_run: options.DryRun = False,
) -> None:
    """Adopt the skills-lock.json of `npx skills`.

    Each skill is pinned at its source's current commit. An installed folder that equals it is
    adopted; one that differs is reported and left as it is.

    \b
    Example:
      skillsync import
    """
    cwd = Path.cwd().resolve()
    with open_session(find_root(cwd) or cwd, console, Options("import", dry_run=dry_run)) as run:
        outcome = import_npx_lock(run, cwd / file)
    show_lock_changes(outcome.before, outcome.after)
    imported = count(len(outcome.after.keys() - outcome.before.keys()), "skill")
    console.status(f"{'Would import' if dry_run else 'Imported'} {imported}.")


def _ask(names: Mapping[str, str]) -> list[str]:
    paths = list(names)
    for number, path in enumerate(paths, 1):
        console.aside(f"{number:>3}  {names[path] or '(broken)'}  {path}")
    numbered = {str(number): path for number, path in enumerate(paths, 1)}
    while True:
        answer = typer.prompt("Which skills (numbers, or `all`)", err=True)
        words = answer.replace(",", " ").split()
        if words == ["all"]:
            return paths
        if words and all(word in numbered for word in words):
            return [numbered[word] for word in words]
