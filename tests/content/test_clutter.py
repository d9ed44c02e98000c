import pytest

from skillsync.content.paths import is_clutter
from skillsync.content.tree import File, Tree, UncheckedTree
from tests.support.patches import tree_of
from tests.support.skills import posix_only, skill, under, zipped

LITTER = ["Icon\r", "a/Icon\uf00d", ".localized", "a/.directory", "~$plan.docx"]
LITTER += [".~lock.plan.odt#", "a.md:com.dropbox.attrs", ".fuse_hidden0000001a00000001"]


def test_what_counts():
    assert all(map(is_clutter, LITTER))
    assert not any(map(is_clutter, ["Icon", "Icon.png", "Icon\r.md", "Icon\r/a.md", "~$HOME.md"]))


@posix_only
@pytest.mark.parametrize("source", ["./kit", "./kit.zip"])
def test_it_is_left_out_of_a_source_and_is_no_edit(user, source):
    litter = dict.fromkeys(LITTER, b"")
    files = under("kit", skill(files=litter))
    user.write({**files, "kit.zip": zipped({**files, "Icon\r": b""})})
    user("add", source)
    assert user.installed("tea") == skill()
    user.write(under(".skills/tea", litter))
    user("verify")
    user.leaves_alone("install", "--locked")
    assert "has no edits" in user("patch", "tea").out


@pytest.mark.parametrize("listed", [[], [".localized"], [".localized", "Thumbs.db"]])
def test_an_older_lock_gets_the_clutter_that_it_lists(listed):
    files = skill(files={".localized": b"", "Thumbs.db": b""})
    tree = Tree.check(UncheckedTree([File(*item) for item in files.items()]).without_clutter())
    locked = tree_of(skill(files=dict.fromkeys(listed, b""))).listing
    assert tree.as_locked(locked.content).listing == locked
