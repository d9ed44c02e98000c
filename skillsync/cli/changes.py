"""Shows what `add` and `update` changed."""

from collections.abc import Mapping

from skillsync.cli.console import console
from skillsync.commands.add import Added
from skillsync.content.licences import PROPRIETARY, describe_licence
from skillsync.errors import plural, short_list
from skillsync.review.model import Review
from skillsync.review.text import render_text, summary_lines


def show_changes(review: Review, *, in_full: bool) -> None:
    """Show what `add` or `update` changed. A full review was asked for, so `-q` still shows it."""
    if in_full:
        for line in render_text(review):
            console.result(*line)
    else:
        for line in summary_lines(review.skills):
            console.status(*line)


def show_added(added: Added, *, dry_run: bool = False, in_full: bool = False) -> None:
    show_changes(added.review, in_full=in_full)
    console.status(_summary(added, dry_run=dry_run))
    _show_licences(added.licences, dry_run=dry_run)


def _summary(added: Added, *, dry_run: bool) -> str:
    if not (added.new or added.changed or added.collections):
        return "Already declared. `skillsync update NAME` updates it."
    folders = ", ".join(added.targets)
    if added.changed and not added.new:
        summary = f"{'Would change' if dry_run else 'Changed'} {plural(added.changed, 'skill')}"
        summary += f" in {folders}" if folders else ""
    else:
        summary = f"{'Would add' if dry_run else 'Added'} {plural(added.new, 'skill')}"
        summary += f" to {folders}" if folders else ""
        if added.changed:
            summary += f", {'change' if dry_run else 'changed'} {added.changed:,}"
    if added.collections:
        summary += f", following {short_list(added.collections)}"
    return f"{summary}."


def _show_licences(licences: Mapping[str, str], *, dry_run: bool) -> None:
    names: dict[str, list[str]] = {}
    for name, licence in sorted(licences.items()):
        names.setdefault(licence, []).append(name)
    if len(names) > 1:
        groups = []
        for licence in sorted(names, key=describe_licence):
            groups.append(f"{describe_licence(licence)} ({short_list(names[licence], 3)})")
        console.status(f"Licences: {', '.join(groups)}.")
    elif any(names):
        console.status(f"Licence: {describe_licence(min(names))}.")
    if PROPRIETARY in names:
        when = "once it is added, " if dry_run else ""
        console.warn(
            f"{short_list(names[PROPRIETARY])}: proprietary, so the terms may forbid a copy "
            f"in your repository; {when}`skillsync export --format notices` prints them"
        )
