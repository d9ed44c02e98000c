"""What commit hooks and editors do to a patch file."""

import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillsync.patches.apply import apply_patch
from skillsync.patches.parse import PatchError
from skillsync.patches.render import render_patch
from skillsync.workspace.workspace import normalise_patch
from tests.support.patches import tree_of
from tests.support.skills import skill, under


def trim(text):
    return "\n".join(line.rstrip() for line in text.decode().split("\n")).encode()


def fix_end(text):
    return text.rstrip(b"\n") + b"\n"


HOOKS = [
    trim,
    fix_end,
    lambda text: fix_end(trim(text)),
    lambda text: trim(text).rstrip(b"\n"),
    lambda text: text + b"\n\n",
    lambda text: fix_end(trim(text)).replace(b"\n", b"\r\n"),
]
LINES = [b"a\n", b"\n", b"\n", b"  \n", b"b  \n", b"- \n", b"c\t\n", b"end ", b"-- a/x y\t\n"]
LINES += ["d\xa0\n".encode(), b'# 5: "+a  "\n', b"literal 3\n"]
TEXT = st.lists(st.sampled_from(LINES), max_size=8).map(b"".join) | st.just(b"\0")
FILES = st.dictionaries(st.sampled_from(["a.md", "b c.md"]), TEXT)


@settings(max_examples=80)
@given(FILES, FILES)
def test_a_patch_reads_as_it_was_written_after_any_hook(before, after):
    if before != after:
        text = render_patch(tree_of(skill(files=before)), tree_of(skill(files=after)))
        assert normalise_patch(text) == text
        assert [normalise_patch(hook(text)) for hook in HOOKS] == [text] * len(HOOKS)


def test_a_note_is_ignored_once_its_line_is_edited():
    old = tree_of(skill())
    text = render_patch(old, tree_of(skill(files={"a.md": b"one  \n"})))
    edited = normalise_patch(text.replace(b"+one  \n", b"+two\n"))
    assert apply_patch(edited, old).files["a.md"] == b"two\n"


def test_a_trimmed_patch_with_no_note_names_white_space():
    text = b"--- a/a.md\n+++ b/a.md\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
    with pytest.raises(PatchError, match="other white space"):
        apply_patch(text, tree_of(skill(files={"a.md": b"one  \ntwo\n"})))


@pytest.fixture
def patched(user):
    user.write(under("kit", skill(body="one\n\ntwo\n\n")))
    user("add", "./kit")
    user.edit(".skills/tea/SKILL.md", "two\n", "2  \n")
    user("patch", "tea")
    return user / "patches/tea.patch"


def test_a_clone_installs_from_a_patch_that_hooks_changed(user, teammate, patched, empty_cache):
    text = patched.read_bytes()
    user.hand_over(teammate).write(under("kit", user.installed("kit", ".")))
    for changed in (fix_end(trim(text)), text.replace(b"+2  \n", b"+2  \r\n")):
        empty_cache()
        teammate.write({"patches/tea.patch": changed})
        teammate("install", "--locked")
        assert teammate.installed("tea") == user.installed("tea")
        teammate.leaves_alone("install")
        teammate("verify", "--strict", "--remote")


def test_a_lock_of_a_patch_that_was_trimmed_already_still_holds(user, patched, empty_cache):
    text = patched.read_bytes()
    trimmed = text.partition(b"# These")[0].replace(b"\n \n", b"\n\n")
    patched.write_bytes(trimmed)
    assert "white space" in user.fails(1, "install", "--locked")
    user.edit("skills.lock", *(hashlib.sha256(data).hexdigest() for data in (text, trimmed)))
    empty_cache()
    user("verify", "--strict", "--remote")
    user.leaves_alone("install")
