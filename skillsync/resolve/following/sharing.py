"""Gives each name to one of the collections that claim it. Pure."""

from collections.abc import Mapping, Sequence

from skillsync.content.paths import fold
from skillsync.errors import UsageError, some
from skillsync.formats import toml_text
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.resolve.draft import Draft
from skillsync.resolve.folders import are_copies
from skillsync.resolve.following.members import Claims


def share_out(draft: Draft, old: Lock, claims: Mapping[str, Claims]) -> None:
    """The collection that has a name keeps it."""
    claimants: dict[str, list[tuple[str, Entry]]] = {}
    for owner, claimed in sorted(claims.items()):
        draft.errors += claimed.errors
        if claimed.errors:
            draft.unfinished.add(owner)
        for name, entry in claimed.entries.items():
            claimants.setdefault(fold(name), []).append((name, entry))

    for rivals in claimants.values():
        holders = [
            (x, entry) for x, entry in rivals if x in old and old[x].collection == entry.collection
        ]
        name, entry = (holders or rivals)[0]
        if clash := find_clash([entry for _, entry in rivals], name):
            draft.errors.append(clash.about(name))
            draft.unfinished.update(entry.collection for _, entry in rivals)
            if holders:
                draft.skills[name] = old[name]
        elif resolved := claims[entry.collection].fresh.get(name):
            draft.take(name, resolved)
        else:
            draft.skills[name] = entry


def find_clash(members: Sequence[Entry], name: str) -> UsageError | None:
    """Equal copies are one skill. So are two pins for one request, made at different times."""
    if len({member.want for member in members}) == 1 or are_copies(members):
        return None
    owners = sorted(member.collection for member in members)
    return UsageError(
        f"the collections {some(owners)} offer different skills under this name",
        details=[f"{x.collection}  {x.source}  {x.short_revision}" for x in members],
        hint=f"add it to the `exclude` of all but one, or choose in {MANIFEST_FILE}: "
        f"[skills] {toml_text.quote_key(name)} = {{ collection = {toml_text.quote(owners[0])} }}",
    )
