"""Asks the sources whether a lock's pins are true."""

from collections.abc import Iterator
from functools import partial

from skillsync.errors import ContentError, NotFoundError, SkillsyncError, attempt
from skillsync.formats.entry import Entry, Lock, false_field, find_contradictions
from skillsync.sources.client import Fetched
from skillsync.sources.pool import Sources
from skillsync.store.store import Store


def prove_pins(store: Store, entries: Lock, *, keep: bool = False) -> Iterator[SkillsyncError]:
    """Fetch each pin again, and yield an error where it differs from the lock.

    With `keep`, what was fetched goes to the cache.
    """
    false = {name: error.about(name) for name, error in store.fetch_patches(entries)}
    false |= find_false_requests(store.sources, entries)
    yield from false.values()

    fetched = {}
    others = {name: entry for name, entry in entries.items() if name not in false}
    for name, result in store.fetch(others):
        entry = entries[name]
        if isinstance(result, NotFoundError) and entry.revision:
            # A source that answers, and has no such revision, is not merely unavailable.
            hint = (
                "it was deleted or never existed; `skillsync update` moves the pin, "
                "or with --prune undeclares a skill that is gone"
            )
            yield ContentError(result.message, hint=hint).about(name)
        elif isinstance(result, SkillsyncError):
            yield result.about(name)
        elif error := attempt(partial(_check_the_rest, store, entry, result, keep)):
            yield error.about(name)
        else:
            fetched[name] = entry.pin
    yield from store.sources.prove(fetched)


def find_false_requests(sources: Sources, entries: Lock) -> dict[str, ContentError]:
    """The contradictions that stand. Only a source that has `requested` as a name clears one."""
    false = find_contradictions(entries)
    for name, versions in sources.versions({name: entries[name].want for name in false}):
        if not isinstance(versions, SkillsyncError) and versions[0].name:
            del false[name]
    return false


def _check_the_rest(store: Store, entry: Entry, fetched: Fetched, keep: bool) -> None:
    tree = store.patches.apply(entry, fetched.tree)
    entry.check_licence(fetched.terms)
    if fetched.version.published != entry.published:
        raise false_field("published", entry.published, fetched.version.published)
    if keep:
        store.keep(entry.want, fetched)
        store.cache.put(tree)
