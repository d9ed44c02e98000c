"""Copies of a locked skill on disk, in the cache or a target.

A folder that is absent, unreadable or different is a miss, and the content is looked for
elsewhere. One that has the locked files and breaks a content rule is no miss: the pin is false.
"""

from pathlib import Path

from skillsync.content.folder import Installed, as_comparable, inspect, read_folder
from skillsync.content.licences import Terms, licence_files_among, stated_in
from skillsync.content.paths import SKILL_FILE, Keep
from skillsync.content.tree import Listing, Tree
from skillsync.errors import ContentError
from skillsync.formats.entry import Entry
from skillsync.limits import check_totals


def read_copy(folder: Path, listing: Listing, keep: Keep = ()) -> Tree | None:
    """The skill in a folder, if it has exactly the listed files."""
    try:
        tree = Tree.check(read_folder(folder, keep).without_clutter(listing.files))
    except OSError:
        return None
    except ContentError:
        if find_copy(folder, listing, keep):
            raise
        return None
    return tree if tree.listing.files == listing.files else None


def read_unpatched(folder: Path, entry: Entry) -> Tree | None:
    """The skill in a folder, if it is a patched entry's upstream."""
    try:
        tree = Tree.check(
            read_folder(folder, entry.keep).without_clutter().as_locked(entry.upstream)
        )
    except (OSError, ContentError):
        return None
    if tree.listing.content != entry.upstream:
        return None
    return tree._replace(listing=as_comparable(tree.listing, entry.listing, folder.parent))


def find_copy(folder: Path, listing: Listing, keep: Keep = ()) -> Installed | None:
    """What is in a folder, if it has exactly the listed files. They are hashed, not loaded."""
    try:
        found = inspect(folder, keep, listing.files)
    except OSError:
        return None
    return found if found.listing.files == listing.files else None


def check_copy(folder: Path, entry: Entry, *, with_modes: bool) -> bool:
    """Whether a folder holds the entry's content, which must then pass `check_rules`."""
    written = entry.written
    found = find_copy(folder, written, entry.keep)
    if found is None:
        return False
    if with_modes and as_comparable(found.listing, written, folder.parent) != written:
        return False
    try:
        check_rules(folder, found, entry)
    except (ContentError, OSError):
        if find_copy(folder, written, entry.keep):
            raise
        return False  # `cache clean` has just taken it away
    return True


def check_rules(folder: Path, found: Installed, entry: Entry) -> str:
    """Apply the rules that a lock cannot show to a copy that matches it. Return its own name."""
    from skillsync.content.frontmatter import read_front_matter

    check_totals(len(entry.listing.files), found.size)
    front = read_front_matter(folder / SKILL_FILE)
    entry.check(entry.listing, front)
    if entry.licence and not entry.patch and (own := licence_files_among(entry.listing.files)):
        entry.check_licence(Terms(stated_in(front), {x: (folder / x).read_bytes() for x in own}))
    return front.name
