"""Three-way merges of whole skills."""

import pytest

from skillsync.git.clones import ScratchRepo
from skillsync.patches.apply import ConflictedMerge, merge_trees
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from tests.support.patches import steps, tree_of
from tests.support.skills import Script, skill, write_files


def merge(*sides):
    return merge_trees(*map(tree_of, sides), ScratchRepo(Settings.from_environment(), Reporter()))


def with_files(*sides):
    return [skill(files=files) for files in sides]


@pytest.mark.parametrize(
    ("base", "yours", "theirs", "merged"),
    [
        (steps(), steps((3, "a")), steps((9, "b")), steps((3, "a"), (9, "b"))),
        (steps(), steps((3, "a")), steps((3, "a"), (9, "b")), steps((3, "a"), (9, "b"))),
        with_files({"a": b"1"}, {"a": Script(b"1")}, {"a": b"2"}, {"a": Script(b"2")}),
        with_files({"a": Script(b"\0")}, {"a": Script(b"\0\0")}, {"a": b"\0"}, {"a": b"\0\0"}),
        with_files({"a": b"1", "b": b"1"}, {"b": b"1", "c": b"3"}, {"a": b"1"}, {"c": b"3"}),
    ],
)
def test_changes_that_do_not_meet_are_merged(base, yours, theirs, merged):
    assert merge(base, yours, theirs).by_path() == tree_of(merged).by_path()


@pytest.mark.parametrize(
    ("sides", "why", "paths"),
    [
        (({"a": b"1\n"}, {"a": b"2\n"}, {"a": b"3\n"}), "same lines", ["a"]),
        (({}, {"a": b"2\n"}, {"a": b"3\n"}), "both added", ["a"]),
        (({"a": b"1"}, {}, {"a": b"3"}), "you deleted", ["a.conflict-upstream"]),
        (({"a": b"1"}, {"a": b"2"}, {}), "upstream deleted", ["a.conflict-yours"]),
        (({}, {"a": b"\0"}, {"a": b"3"}), "binary", ["a.conflict-upstream", "a.conflict-yours"]),
        (({}, {"a": b"2"}, {"a/b": b"3"}), "a folder", ["a.conflict-yours", "a/b"]),
        (({}, {"a": b""}, {"A": b""}), "another case", ["A.conflict-upstream", "a.conflict-yours"]),
    ],
)
def test_a_conflict_loses_neither_side(sides, why, paths):
    result = merge(*with_files(*sides))
    assert why in result.conflicts[0].reason
    assert sorted(file.path for file in result.files) == sorted(["SKILL.md", *paths])


def test_a_clean_merge_that_breaks_a_rule_is_a_conflict():
    base = skill(extra="a: 1\nb: 2\nc: 3\n")
    yours = skill(extra="allowed-tools: Read\na: 1\nb: 2\nc: 3\n")
    theirs = skill(extra="a: 1\nb: 2\nc: 3\nallowed-tools: Bash\n")
    result = merge(base, yours, theirs)
    assert isinstance(result, ConflictedMerge) and "allowed-tools" in str(result.conflicts[0])


def test_the_users_git_configuration_has_no_say(home, monkeypatch):
    sides = steps(), steps((3, "a")), steps((3, "b"))
    plain = merge(*sides)
    (home / ".gitconfig").write_text("[merge]\nconflictStyle = diff3\n[broken")
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'merge.conflictstyle=diff3'")
    assert merge(*sides) == plain
    assert b"<<<<<<< yours\na\n=======\nb\n>>>>>>> upstream\n" in plain.files[0].data


def test_a_file_that_only_upstream_made_binary_is_not_merged_by_lines():
    result = merge(*with_files({"a": b"1"}, {"a": b"2"}, {"a": b"\0"}))
    assert result.conflicts == [("a", "both changed this binary file")]


def test_a_file_can_hold_several_conflicts():
    result = merge(steps(), steps((3, "a"), (15, "a")), steps((3, "b"), (15, "b")))
    assert result.files[0].data.count(b"<<<<<<< yours\n") == 2


def test_the_users_own_ignore_file_is_not_taken_for_upstreams(tmp_path, monkeypatch):
    write_files(tmp_path, {"xdg/git/ignore": "b\n"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    git = ScratchRepo(Settings.from_environment(), Reporter())
    assert git.find_ignored({".gitignore": b"a\n"}, ["a", "b"]) == {"a"}
