"""A name that is a skill's and a collection's is an error wherever it could mean either."""

import pytest

from tests.support.git import Repository, commit_all
from tests.support.skills import skills_at

BOTH = "both a skill and a collection"


@pytest.fixture
def other(tmp_path):
    return Repository(tmp_path / "github/acme/other")


@pytest.fixture
def project(user, repo, other):
    """The collection `pdf` has `tea`, and the collection `other` has `pdf`."""
    repo.commit(skills_at("tea"))
    other.commit(skills_at("pdf"))
    user("add", "acme/skills", "--follow", "--name", "pdf")
    user("add", "acme/other", "--follow")
    return user


def test_no_command_guesses(project):
    commit_all(project.folder)
    for line in ("update", "update --exclude", "outdated", "remove", "diff --skill"):
        error = project.fails(2, *line.split(), "pdf")
        assert BOTH in error and "`skill:pdf` or `collection:pdf`" in error, line
    assert "not declared" in project.fails(2, "update", "collection:tea")


@pytest.mark.parametrize(
    ("line", "moved"),
    [
        ("skill:pdf", "pdf"),
        ("collection:pdf", "tea"),
        ("--exclude skill:pdf", "tea"),
        ("--exclude collection:pdf", "pdf"),
    ],
)
def test_a_prefix_says_which_to_update(project, repo, other, line, moved):
    repo.commit(skills_at("tea", body="New.\n"))
    other.commit(skills_at("pdf", body="New.\n"))
    project("update", *line.split())
    changed = [name for name in project.folders if b"New." in project.installed(name)["SKILL.md"]]
    assert changed == [moved]


@pytest.mark.parametrize(("word", "left"), [("skill:pdf", "tea"), ("collection:pdf", "pdf")])
def test_a_prefix_says_which_to_remove(project, word, left):
    project("remove", word)
    assert project.folders == [left]


def test_what_takes_only_a_skill_needs_no_prefix(project):
    for word in ("pdf", "skill:pdf"):
        assert project("info", word, "--json").json["name"] == "pdf"
        project.write({f".skills/pdf/{len(word)}.md": "Ours."})
        project("patch", word)


def test_an_exception_must_say_which(project):
    project.set_policy("allow-licenses = []", 'except = { pdf = ["allow-licenses"] }')
    for line in ("install", "install --locked", "lock", "update", "verify"):
        assert BOTH in project.fails(2, *line.split()), line
    for key, refused in (("skill:pdf", "tea"), ("collection:pdf", "pdf")):
        project.set_policy("allow-licenses = []", f'except = {{ "{key}" = ["allow-licenses"] }}')
        error = project.fails(3, "install")
        assert error.count("error: ") == 1 and f"error: {refused}: " in error


def test_a_member_that_joins_cannot_borrow_a_collections_exception(user, repo, other):
    repo.commit(skills_at("tea"))
    other.commit(skills_at("jam", extra="license: MIT\n"))
    user.set_policy('allow-licenses = ["MIT"]', 'except = { pdf = ["allow-licenses"] }')
    user("add", "acme/skills", "--follow", "--name", "pdf")
    user("add", "acme/other", "--follow")
    other.commit(skills_at("jam", extra="license: MIT\n") | skills_at("pdf"))
    assert BOTH in user.fails(2, "update")
    assert BOTH in user.fails(2, "add", "acme/other/pdf")
    user("update", "--keep-going", code=2)
    assert user.folders == ["jam", "tea"]
