"""A review says what upstream meant to change."""

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import skills_at, write_files


@pytest.fixture
def push(user, tmp_path):
    """Call it with a subject, and the files that upstream commits under it."""
    upstream = tmp_path / "github/acme/kit"

    def push(subject, files):
        write_files(upstream, files)
        return commit_all(upstream, subject)

    push("Start", skills_at("tea", "pie"))
    git(upstream, "config", "uploadpack.allowFilter", "true")
    user("add", "acme/kit", "--all")
    commit_all(user.folder)
    push.folder = upstream
    return push


def commits(user, *flags):
    return {each["name"]: each["commits"] for each in user("diff", "--json", *flags).json["skills"]}


def test_each_skill_gets_the_subjects_that_touched_it(user, push):
    push("Steep longer\n\nA body.", {"tea/a.md": "1"})
    push("Fix the README", {"README.md": "1"})
    git(push.folder, "checkout", "-b", "side")
    push("Add a crust to both", {"pie/a.md": "1", "tea/b.md": "1"})
    git(push.folder, "checkout", "main")
    git(push.folder, "merge", "--no-ff", "-m", "Merge side", "side")
    assert "Steep longer" in user("update", "--dry-run", "--diff").out
    user("update")
    found = commits(user)
    assert found["tea"]["subjects"] == ["Add a crust to both", "Steep longer"]
    assert found["pie"] == {"subjects": ["Add a crust to both"], "total": 1, "problem": None}
    first_screen = user("diff", "--format", "markdown").out.partition("<details>")[0]
    assert "- `tea`: `Add a crust to both`; `Steep longer`\n" in first_screen
    assert user.count_fetches("diff") == 0


def test_subjects_are_bounded_and_stay_text(user, push):
    for number in range(21):
        push(f"`@all` <b> \x1b[2J {number} {'x' * 500}", {"tea/a.md": str(number)})
    user("update")
    found = commits(user)["tea"]
    assert (len(found["subjects"]), found["total"], len(found["subjects"][0])) == (20, 21, 201)
    assert "\x1b" not in user("diff").out and "and 1 earlier" in user("diff").out
    assert "- `tea`: `` `@all` <b> <U+001B>[2J 20 " in user("diff", "--format", "markdown").out


def test_a_moved_skill_keeps_its_history(user, push):
    push("Before the move", {"tea/a.md": "1"})
    git(push.folder, "mv", "tea", "drinks-tea")
    push("Move", {})
    user("update")
    assert commits(user)["tea"]["subjects"] == ["Move", "Before the move"]


def test_a_list_that_cannot_be_had_says_why_and_fails_nothing(user, push):
    write_files(push.folder, {"tea/a.md": "1"})
    git(push.folder, "add", "--all")
    git(push.folder, "commit", "--amend", "--message", "Rewritten")
    user("update")
    assert commits(user, "--offline", "--strict")["tea"]["problem"] == "they are not in the cache"
    assert "the old pin is not among" in commits(user, "--strict")["tea"]["problem"]
    push.folder.rename(push.folder.with_name("gone"))
    assert (
        "not listed, as `cannot read https:" in user("diff", "--strict", "--format", "markdown").out
    )
