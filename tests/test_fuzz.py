"""Damaged input gives a value or one of our own errors. `make fuzz` runs these for longer."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from skillsync.content.archive import read_zip
from skillsync.content.frontmatter import parse_front_matter
from skillsync.content.paths import check_listed
from skillsync.content.tree import Tree
from skillsync.errors import SkillsyncError
from skillsync.formats.lockfile import parse_lock, render_lock
from skillsync.formats.manifest import parse_manifest
from skillsync.formats.manifest_edit import remove_entries, set_entries
from skillsync.formats.receipt import parse_receipt
from skillsync.patches.apply import apply_patch, revert_patch
from skillsync.patches.render import render_patch
from skillsync.sources.git.spec import git_source
from skillsync.sources.marketplaces import CLAUDE_MARKETPLACE, Marketplace
from tests.support.patches import steps, tree_of
from tests.support.skills import ROOT, Script, skill, skill_md, zipped

SYNTAX = [*"[]{}\"'=:#,.-&*!|>?%@`\\/\n\r\t \0é\ufeff\x85", "---\n", "1", "true", "<<", "\\ud800"]
SYNTAX += ["[]", "{}", " = 1\n", "1979-05-27", "9" * 5000, "!!binary ", "<<<<<<< a\n"]
MANIFEST = """targets = [".skills"]
[registries.default]
project = "p"
[collections]
k = { git = "a/b", version = "^1.2", plugin = "p", exclude = ["x[", "y/*"] }
[skills]
a = "latest"  # why
m = { collection = "k", patch = "p/m.patch", keep = [".env", "a/b/"] }
b = { git = "https://example.com/r", path = "x", ref = "main" }
[skills.c]
path = "../c"
"""
MARKETPLACE = """{"metadata": {"pluginRoot": "./p"}, "renames": {"old": "b"}, "plugins": [
{"name": "a", "source": "x/y", "skills": ["./../z"], "strict": false},
{"name": "b", "source": {"source": "git-subdir", "url": "https://a.test/r", "path": "q/r"}}]}"""
RECEIPT = '{"version": 1, "name": "a", "by": "pull", "executable": ["a"], "files": {"a": "b"}}'


def mutations(sample, pieces):
    def apply(edits):
        data = sample
        for at, cut, piece in edits:
            data = data[:at] + piece + data[at + (len(piece) if cut < 0 else cut) :]
        return data

    edit = st.tuples(
        st.integers(0, len(sample)), st.sampled_from([-1, -1, 0, 1, 3, 12, 70]), pieces
    )
    return st.lists(edit, min_size=1, max_size=4).map(apply)


def texts(sample):
    return mutations(sample, st.sampled_from(["", *SYNTAX]))


def unless_refused(read, data):
    """What was read, or None. Only the damaged input may be refused: later steps must work."""
    try:
        return read(data)
    except SkillsyncError:
        return None


def read_archive(data):
    return Tree.check(read_zip(data))


FILES = skill(files={"a/é.txt": b"text" * 20, "b": b""})
ZIP = zipped(FILES)
PAGE = skill_md(extra="allowed-tools: [A, B]\nmetadata:\n  a: |\n    b\n").decode()
LOCK = (ROOT / "skills.lock.example").read_text("utf-8")


@example(ZIP)
@given(mutations(ZIP, st.binary(max_size=4) | st.sampled_from([b"\xff" * 4, b"\0" * 4])))
def test_zip(data):
    tree = unless_refused(read_archive, data)
    if tree or data == ZIP:
        assert tree.files["SKILL.md"] == FILES["SKILL.md"]
        assert set(tree.files.values()) <= set(FILES.values())


@example(PAGE)
@given(texts(PAGE))
def test_front_matter(text):
    front = unless_refused(parse_front_matter, text.encode())
    if text == PAGE:
        assert (front.name, front.allowed_tools) == ("tea", ("A", "B"))
    if front:
        assert front.description and (front.name + front.description).encode()
        assert text.endswith(front.body)


@example(MANIFEST)
@given(texts(MANIFEST))
def test_manifest(text):
    manifest = unless_refused(parse_manifest, text)
    if text == MANIFEST:
        assert list(manifest.skills) == ["a", "b", "c"]
    if manifest is None:
        return
    before = manifest.skills
    after = dict(parse_manifest(set_entries(text, "skills", {"new": "1"})).skills)
    assert after.pop("new").requested == "1"
    assert after == before
    left = parse_manifest(remove_entries(text, {"a", "c"})).skills
    assert left == {name: request for name, request in before.items() if name not in ("a", "c")}


@example(LOCK)
@given(texts(LOCK))
def test_lock(text):
    lock = unless_refused(parse_lock, text)
    if text == LOCK:
        assert render_lock(lock) == LOCK
    if lock is not None:
        assert parse_lock(render_lock(lock)) == lock


@example(RECEIPT)
@given(texts(RECEIPT))
def test_receipt(text):
    receipt = parse_receipt(text.encode(), "a")
    if receipt or text == RECEIPT:
        fields = json.loads(text)
        assert (fields["version"], fields["name"], receipt.by) == (1, "a", "pull")
        assert receipt.listing == (fields["files"], frozenset(fields["executable"]))


@example(MARKETPLACE)
@given(mutations(MARKETPLACE, st.sampled_from(["", "../", "/", "file:", "null", *SYNTAX])))
def test_marketplace(text):
    home = git_source("acme/skills")

    def find(name):
        return Marketplace(text.encode(), CLAUDE_MARKETPLACE, home).find(name)

    found = [unless_refused(find, name) for name in ("a", "old")]
    assert all(found) or text != MARKETPLACE
    for plugin in filter(None, found):
        for path in (plugin.root, *plugin.contents.folders):
            assert home.path_to(home.below(path)) == path
        assert not plugin.remote or not plugin.remote.source.url.startswith("file:")


UPSTREAM = tree_of(steps(files={"b": b"\0", "old": b"x\n"}))
PATCH = render_patch(UPSTREAM, tree_of(steps((5, "x"), files={"b": b"\0\1", "é n": Script(b"y")})))
PATCH += b'diff --git a/b "b/\\303\\251"\ncopy from b\ncopy to "\\303\\251"\n'
PATCH_SYNTAX = [*'"\\\n\r\t /.+-@09z\0', "../", "delta", "/dev/null", "rename from a\n", "9" * 5000]


@example(PATCH)
@given(mutations(PATCH, st.sampled_from([b"", b"\xff", *map(str.encode, PATCH_SYNTAX)])))
def test_patch(text):
    tree = unless_refused(lambda data: apply_patch(data, UPSTREAM), text)
    if text == PATCH:
        assert tree.files.keys() == {"SKILL.md", "b", "é", "é n"}
    if tree:
        check_listed(tree.files)
        unless_refused(lambda data: revert_patch(data, tree), text)
