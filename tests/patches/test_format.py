"""Writing, reading and applying patches, held to git's own reading and writing."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync import limits
from skillsync.content.folder import read_folder
from skillsync.content.tree import Tree
from skillsync.errors import ContentError
from skillsync.patches.apply import apply_patch, revert_patch
from skillsync.patches.parse import blob_id, render_literal
from skillsync.patches.render import render_patch
from skillsync.workspace.workspace import normalise_patch
from tests.support.git import commit_all, git
from tests.support.patches import steps, tree_of
from tests.support.skills import Script, posix_only, skill, write_files

PATHS = ["a.md", "a b/c d.md", "é/世界.txt", "run.sh", "x/y/z", "-- a", "[x] b/a b"]
LINES = [b"a\n", b"b\n", b"\n", b"c\r\n", b"end", b"-- x\n", b"++ y\n", b"@@ -1 +1 @@\n", b"\\ z\n"]
LINES += ["é\x0c\u2028\n".encode(), b"\xff\0", b"diff --git a/a b/a\n", b"<<<<<<< a\n", b" \n"]
TEXT = st.lists(st.sampled_from(LINES), max_size=14).map(b"".join)
SKILLS = st.dictionaries(st.sampled_from(PATHS), TEXT | TEXT.map(Script)).map(
    lambda files: skill(files=files)
)
BASE = tree_of(steps(files={"a.md": b"one\ntwo\n", "empty": b""}))


@given(SKILLS, SKILLS)
def test_a_patch_gives_the_edited_files_and_in_reverse_the_old_ones(before, after):
    old, new = tree_of(before), tree_of(after)
    if old.listing != new.listing:
        text = render_patch(old, new)
        assert b"\r" not in text and text.decode()
        assert normalise_patch(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")) == text
        assert apply_patch(text, old).by_path() == new.by_path()
        assert revert_patch(text, new).by_path() == old.by_path()


def many_files(chance):
    """Enough cases in one skill that git need run only once."""
    files = {}
    for number in range(40):
        for path in chance.sample(PATHS, 4):
            data = b"".join(
                chance.choices(LINES[: chance.choice([3, 5, 99])], k=chance.randrange(30))
            )
            files[f"{number}/{path}"] = chance.choice([bytes, Script])(data)
    return skill(files=files)


@posix_only
def test_git_applies_our_patches_and_we_apply_gits(tmp_path):
    chance = random.Random(0)
    large = chance.randbytes(200_000)  # git writes a delta for this
    moved = b"".join(b"line %d\n" % number for number in range(50))
    before = many_files(chance) | {"large": large, "old name": moved, "source": moved[::-1]}
    after = many_files(chance) | {"large": large[:90_000] + b"!" + large[90_000:]}
    after |= {"né w": moved + b"more\n", "source": moved[::-1], "copy": moved[::-1]}
    old, new = tree_of(before), tree_of(after)
    folder = write_files(tmp_path / "skill", before)
    commit_all(folder)

    git(folder, "apply", "--whitespace=nowarn", stdin=render_patch(old, new))
    assert Tree.check(read_folder(folder)).by_path() == new.by_path()

    commit_all(folder)
    git(folder, "format-patch", "-1", "--find-copies-harder", "-o", tmp_path / "mail")
    [text] = (file.read_bytes() for file in (tmp_path / "mail").iterdir())
    assert all(word in text for word in (b"\ndelta ", b"\nrename from ", b"\ncopy from ", b'"a/'))
    assert apply_patch(text, old).by_path() == new.by_path()


def test_a_plain_unified_diff_with_trimmed_blanks_and_no_last_newline():
    old = tree_of(skill(files={"a.md": b"one\n\ntwo\n"}))
    text = (
        b"Why.\n--- a/a.md\t2026-01-01\n+++ b/a.md\t2026-01-02\n@@ -1,3 +1,3 @@\n one\n\n-two\n+2"
    )
    assert apply_patch(text, old).files["a.md"] == b"one\n\n2\n"


def test_what_diff_says_of_new_and_deleted_files():
    text = "--- a/a.md\t2026-01-01 00:00:00 +0000\n+++ b/a.md\t1970-01-01 00:00:00 +0000\n"
    text += "@@ -1,2 +0,0 @@\n-one\n-two\ndiff -ruN a/new b/new\n"
    text += "--- a/new\t1969-12-31 19:00:00 -0500\n+++ b/new\t2026-01-01 00:00:00 -0500\n"
    text += "@@ -0,0 +1 @@\n+x\n"
    assert apply_patch(text.encode(), BASE).files.keys() == {"SKILL.md", "empty", "new"}


def test_a_hunk_shifts_only_to_the_one_place_that_it_fits():
    text = changed(HUNK).encode()
    once, twice = (tree_of(skill(files={"a.md": b"zero\n" + b"one\ntwo\n" * n})) for n in (1, 2))
    assert apply_patch(text, once, may_shift=True).files["a.md"] == b"zero\none\n2\n"
    with pytest.raises(ContentError, match="other text"):
        apply_patch(text, twice, may_shift=True)


def added(path, mode="100644", text="x"):
    header = f"diff --git a/{path} b/{path}\nnew file mode {mode}\n"
    return f"{header}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{text}\n"


def changed(hunks, path="a.md"):
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n{hunks}"


def binary(data, ids=None, path="b.bin"):
    ids = ids or f"{'0' * 40}..{blob_id(data)}"
    header = f"diff --git a/{path} b/{path}\n" + (
        "" if path == "a.md" else "new file mode 100644\n"
    )
    return f"{header}index {ids}\nGIT binary patch\n{''.join(render_literal(data))}"


def renamed(old, new, verb="rename"):
    return f"diff --git a/{old} b/{new}\n{verb} from {old}\n{verb} to {new}\n"


HUNK = "@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
REFUSED = {
    "climbs out": added("../x"),
    "absolute path": "--- /dev/null\n+++ /etc/x\n@@ -0,0 +1 @@\n+x\n",
    "`../../x` climbs": renamed("a.md", "../../x"),
    "`../secret` climbs": renamed("../secret", "b.md", "copy"),
    "control character": 'diff --git "a/x\\033" "b/x\\033"\nnew file mode 100644\n',
    "on Windows": added("aux.md"),
    "`.git/hooks/x` is not a path": added(".git/hooks/x"),
    "`.skillsync.json` is not a path": added(".skillsync.json"),
    "`.gitattributes` is not a path": added(".gitattributes"),
    "`link` would be a link": added("link", "120000", "/etc/passwd"),
    "`module` would be": added("module", "160000"),
    "`a.md` would be": "diff --git a/a.md b/a.md\nold mode 100644\nnew mode 120000\n",
    "`empty` would be": "diff --git a/empty b/empty\nindex 1..2 120000\n",
    "one name on macOS": added("A.md"),
    "both a file and a folder": added("a.md/b"),
    "folders deep": added("1/2/3/4/5/6/7/8/9/x"),
    "has no SKILL.md": renamed("SKILL.md", "other.md"),
    "description": changed("@@ -3 +2,0 @@\n-description: Brews tea.\n", "SKILL.md"),
    "has a `a.md` already": added("a.md"),
    "has no `b.md`": changed(HUNK, "b.md"),
    "`a.md` twice": changed(HUNK) * 2,
    "other text at line 1": changed(HUNK.replace("one", "uno")),
    "other text at line 2": changed(HUNK.replace("-1,2", "-2,2")),
    "other text at line 10": changed("@@ -9,0 +10 @@\n+x\n"),
    "other text at line 1 than": changed(HUNK + HUNK),
    "more than the patch deletes": "diff --git a/a.md b/a.md\ndeleted file mode 100644\n",
    "line 8 belongs to no hunk": changed(HUNK + "+three\n"),
    "line 1 belongs to no hunk": HUNK,
    "line 6 does not fit": changed("@@ -1,2 +1,2 @@\n one\n-two\n"),
    "line 6 is a merge conflict": changed(HUNK.replace("-two", "<<<<<<< HEAD\n-two")),
    "line 1 is a merge conflict": "<<<<<<< HEAD\n" + changed(HUNK),
    "line 1 starts a header": changed(HUNK).replace("+++ b/a.md", "+++ b/SKILL.md"),
    "a/PATH and b/PATH": changed(HUNK).replace("a/a", "a").replace("b/a", "a"),
    "not name one file": "diff --git a/a b/a\nnew file mode 100644\ndeleted file mode 100644\n",
    "git diff --binary": "diff --git a/a b/a\nBinary files a/a and b/a differ\n",
    "line 8 leaves a binary": changed(HUNK) + "Binary files a/b and b/b differ\n",
    "line 4 belongs to no hunk": changed("@@-1 +1 @@\n one\n"),
    "not the file that it was made for": binary(b"x", f"{'1' * 40}..{blob_id(b'x')}", "a.md"),
    "for `b.bin` is damaged": binary(b"x", f"{'0' * 40}..{'1' * 40}"),
    "binary data is damaged": binary(bytes(10**6)).replace("literal 1000000", "literal 10"),
    "more than 64 MiB": binary(b"x").replace("literal 1", "literal 999999999999"),
    "holds no diff": "SECRET=1\n",
}


@pytest.mark.parametrize("why", REFUSED)
def test_a_bad_patch_is_refused_with_its_cause(why):
    with pytest.raises(ContentError) as error:
        apply_patch(REFUSED[why].encode(), BASE)
    assert why in error.value.message and "SECRET" not in str(error.value)


def test_copies_and_deltas_cannot_multiply_past_the_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 100_000)
    old = tree_of(skill(files={"a.md": bytes(60_000)}))
    with pytest.raises(ContentError, match="unpacks to more"):
        apply_patch(renamed("a.md", "b.md", "copy").encode(), old)

    delta = b"\0\xff\xff\xff\x7f" + b"\x80" * 5000  # 256 MiB, in copies of the whole file
    text = binary(delta, f"{blob_id(bytes(60_000))}..{'1' * 40}", "a.md").replace(
        "literal", "delta"
    )
    with pytest.raises(ContentError, match="inflates to more"):
        apply_patch(text.encode(), old)


def test_no_more_than_a_hundred_hunks_of_a_file_shift():
    old = tree_of(skill(files={"a.md": b"".join(b"%d\n" % n for n in range(102))}))
    hunks = [f"@@ -{n} +{n} @@\n-{n}\n+x\n" for n in range(1, 102)]
    new = apply_patch(changed("".join(hunks[:100])).encode(), old, may_shift=True)
    assert new.files["a.md"].count(b"x") == 100
    with pytest.raises(ContentError, match="other text at line 101"):
        apply_patch(changed("".join(hunks)).encode(), old, may_shift=True)


def test_a_delta_cannot_grow_past_the_size_that_it_declares():
    old = BASE.files["a.md"]
    delta = b"\x08\x08" + b"\x80" * 3  # eight bytes, in three copies of all eight
    text = binary(delta, f"{blob_id(old)}..{blob_id(old * 3)}", "a.md").replace("literal", "delta")
    with pytest.raises(ContentError, match="damaged"):
        apply_patch(text.encode(), BASE)


def test_a_patch_for_too_many_files_is_not_read_to_its_end():
    text = "diff --git a/a b/a\n" * (2 * limits.MAX_FILES + 2) + "@@ never reached\n"
    with pytest.raises(ContentError, match="more than 10,000 files"):
        apply_patch(text.encode(), BASE)


def test_carriage_returns_in_a_hand_written_hunk_are_content():
    text = normalise_patch(added("dos.md", text="x\r").encode())
    assert apply_patch(text, BASE).files["dos.md"] == b"x\r\n"
