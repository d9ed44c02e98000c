"""Damaged input gives a value or one of our own errors. `make fuzz` runs these for longer."""

import contextlib

from hypothesis import given
from hypothesis import strategies as st

from skillsync.content.archive import read_zip
from skillsync.content.frontmatter import parse_front_matter
from skillsync.content.tree import Tree
from skillsync.errors import SkillsyncError
from skillsync.formats.lockfile import parse_lock, render_lock
from skillsync.formats.manifest import parse_manifest
from skillsync.formats.manifest_edit import remove_skills, set_skills
from skillsync.formats.receipt import parse_receipt
from tests.support.skills import ROOT, skill, skill_md, zipped

SYNTAX = [*"[]{}\"'=:#,.-&*!|>?%@`\\/\n\r\t \0é\ufeff\x85", "---\n", "1", "true", "<<", "\\ud800"]
SYNTAX += ["[]", "{}", " = 1\n", "1979-05-27", "9" * 5000, "!!binary ", "<<<<<<< a\n"]
MANIFEST = """targets = [".skills"]
[registries.default]
project = "p"
[skills]
a = "latest"  # why
b = { git = "https://example.com/r", path = "x", ref = "main" }
[skills.c]
path = "../c"
"""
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


only_our_errors = contextlib.suppress(SkillsyncError)
ZIP = zipped(skill(files={"a/é.txt": b"text" * 20, "b": b""}))


@given(mutations(ZIP, st.binary(max_size=4) | st.sampled_from([b"\xff" * 4, b"\0" * 4])))
def test_zip(data):
    with only_our_errors:
        tree = Tree.check(read_zip(data))
        assert tree.files["SKILL.md"] == skill_md()


@given(texts(skill_md(extra="allowed-tools: [A, B]\nmetadata:\n  a: |\n    b\n").decode()))
def test_front_matter(text):
    with only_our_errors:
        front = parse_front_matter(text.encode())
        assert front.name.encode() and front.description.encode()


@given(texts(MANIFEST))
def test_manifest(text):
    with only_our_errors:
        before = parse_manifest(text).skills.keys()
        assert parse_manifest(set_skills(text, {"new": "1"})).skills.keys() == {*before, "new"}
        assert parse_manifest(remove_skills(text, {"a", "c"})).skills.keys() == before - {"a", "c"}


@given(texts((ROOT / "skills.lock.example").read_text("utf-8")))
def test_lock(text):
    with only_our_errors:
        lock = parse_lock(text)
        assert parse_lock(render_lock(lock)) == lock


@given(texts(RECEIPT))
def test_receipt(text):
    receipt = parse_receipt(text.encode(), "a")
    assert receipt is None or receipt.by == "pull"
