"""What to say of the skills that come into a lock, or change in it. None of it stops a run."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache

from skillsync.content.frontmatter import read_front_matter
from skillsync.content.notices import Oddity, find_siblings
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import ContentError, some
from skillsync.formats.entry import Lock
from skillsync.formats.toml_text import quote_list
from skillsync.reporter import Reporter
from skillsync.resolve.draft import Draft
from skillsync.resolve.hazards import Arrival, agents_of, tell_hazards
from skillsync.resolve.wants import Resolved
from skillsync.store.store import Store
from skillsync.workspace.project import Project

_MOST_LINES = 3  # of one kind


def advise(draft: Draft, project: Project, store: Store, reporter: Reporter) -> None:
    lock, skills = draft.skills, dict(_arriving(draft, project, store))
    if not skills:
        return
    agents = cache(lambda targets: agents_of(project.workspace, targets))
    arrivals = (
        Arrival(name, x.own_name, x.notices, agents((*project.targets_of(lock[name]),)))
        for name, x in skills.items()
    )
    tell_hazards(arrivals, reporter)
    _warn_of_namesakes(skills, lock, project, reporter)
    _warn_of_missing_siblings(skills, lock, project, reporter)
    _suggest_keep(skills, project, reporter)


def _suggest_keep(skills: Mapping[str, Resolved], project: Project, reporter: Reporter) -> None:
    new = [x for x in skills if x not in project.lock and x not in project.manifest.keep]
    with_set_up = [name for name in new if skills[name].keepable]
    for name in with_set_up[:_MOST_LINES]:
        paths = skills[name].keepable
        reporter.note(
            f"{name}: upstream keeps {some(paths)} out of git; if your set-up "
            f"makes them, add keep = {quote_list(paths)} to its entry"
        )
    if more := with_set_up[_MOST_LINES:]:
        reporter.note(f"so too for {some(more)}")


def _warn_of_missing_siblings(
    skills: Mapping[str, Resolved], lock: Lock, project: Project, reporter: Reporter
) -> None:
    missing = dict(_missing_siblings(skills, lock, project))
    if not missing:
        return
    wanted = sorted({name for names in missing.values() for name in names})
    reporter.warn(
        f"{some(sorted(missing), 3)}: refers to a skill that is not installed beside it: "
        + some(wanted, 10)
    )


def _arriving(draft: Draft, project: Project, store: Store) -> Iterator[tuple[str, Resolved]]:
    """With new content or other targets, and as a patch leaves them."""
    for name, entry in sorted(draft.skills.items()):
        old, fresh = project.lock.get(name), draft.fresh.get(name)
        if old and (old.listing, old.targets) == (entry.listing, entry.targets):
            continue
        if fresh and not entry.patch:
            yield name, fresh
            continue
        with suppress(ContentError):  # installing it reports that
            if tree := store.cache.get(entry.listing):
                own_name, keepable = tree.front.name or name, fresh.keepable if fresh else ()
                siblings = find_siblings(tree.files)
                of_source = fresh.notices if fresh else ()
                private = [notice for notice in of_source if notice.kind is Oddity.PRIVATE_FILES]
                yield name, Resolved(entry, own_name, (*tree.notices, *private), keepable, siblings)


def _warn_of_namesakes(
    skills: Mapping[str, Resolved], lock: Lock, project: Project, reporter: Reporter
) -> None:
    keys: dict[str, list[str]] = {}
    for key in sorted(lock):
        own_name = skills[key].own_name if key in skills else _installed_name(project, key, lock)
        keys.setdefault(own_name, []).append(key)
    groups = [
        f"{' and '.join(same)} are named `{name}`"
        for name, same in keys.items()
        if len(same) > 1 and not skills.keys().isdisjoint(same)
    ]
    if groups:
        reporter.warn(f"in their front matter, {some(groups, 3)}; some agents keep only one")


def _installed_name(project: Project, key: str, lock: Lock) -> str:
    for target in project.targets_of(lock[key]):
        with suppress(ContentError, OSError):  # not installed: it is known by its key alone
            return read_front_matter(target.path / key / SKILL_FILE).name or key
    return key


def _missing_siblings(
    skills: Mapping[str, Resolved], lock: Lock, project: Project
) -> Iterator[tuple[str, list[str]]]:
    for name, skill in skills.items():
        missing = [
            sibling
            for sibling in skill.siblings
            for target in project.targets_of(lock[name])
            if not (sibling in lock and target in project.targets_of(lock[sibling]))
            and not os.path.exists(target.path / sibling)
        ]
        if missing:
            yield name, missing
