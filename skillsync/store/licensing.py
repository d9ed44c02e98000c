"""Finds the licence of each pin: in the cache, in a copy of the skill, or else at its source."""

from collections.abc import Collection

from skillsync.content.licences import Terms, read_statement
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Entry, Lock
from skillsync.sources.client import Results
from skillsync.store.store import Store
from skillsync.workspace.targets import Target


def find_licences(store: Store, entries: Lock, targets: Collection[Target]) -> Results[str]:
    """Whatever the entries themselves claim."""
    for name, terms in find_terms(store, entries, targets, needs_texts=False):
        yield name, terms if isinstance(terms, SkillsyncError) else terms.licence


def find_terms(
    store: Store, entries: Lock, targets: Collection[Target], *, needs_texts: bool = True
) -> Results[Terms]:
    missing = {}
    for name, entry in entries.items():
        # A folder's surroundings can change under its pin.
        known = store.cache.terms.get(entry) if entry.source.local_path is None else None
        if terms := known or _in_a_copy(store, name, entry, targets, needs_texts=needs_texts):
            yield name, terms
        else:
            missing[name] = entry
    for name, fetched in store.fetch(missing):
        if isinstance(fetched, SkillsyncError):
            error = type(fetched)(f"its licence file: {fetched.message}", hint=fetched.hint)
            yield name, store.cache.terms.get(missing[name]) or error
        else:
            store.keep(missing[name].want, fetched)
            yield name, fetched.terms


def _in_a_copy(
    store: Store, name: str, entry: Entry, targets: Collection[Target], *, needs_texts: bool
) -> Terms | None:
    """None if it takes a look above the skill."""
    upstream = store.find_upstream(name, entry, targets)
    if upstream is None:
        return None
    terms = Terms.of(upstream)
    is_stated = read_statement(terms.stated) is not None
    is_all = terms.files or not entry.source.is_a_folder
    return terms if is_all or (is_stated and not needs_texts) else None
