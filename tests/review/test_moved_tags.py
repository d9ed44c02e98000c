"""A moved tag is a high finding, however it was asked for. A branch that moves is not."""

import json

import pytest

from tests.support.git import Repository, commit_all
from tests.support.skills import skills_at

WORDS = "another commit under the unchanged tag"
OLD, NEW = skills_at("tea"), skills_at("tea", body="Other.\n")


def declare(user, table, request):
    path = ', path = "tea"' if table == "skills" else ""
    user.write({"skills.toml": f'[{table}]\ntea = {{ git = "acme/skills"{path}, {request} }}\n'})


def start(user, repo, ref, table, request):
    repo.git("update-ref", ref, repo.commit(OLD))
    declare(user, table, request)
    user("install")
    commit_all(user.folder)


def levels(user, *flags):
    findings = user("diff", "--json", *flags).json["findings"]
    return {finding["level"] for finding in findings if finding["kind"] == "moved-tag"}


@pytest.mark.parametrize(
    ("ref", "table", "asked"),
    [
        ("refs/tags/v1.0.0", "skills", 'ref = "v1.0.0"'),
        ("refs/tags/stable", "skills", 'ref = "stable"'),
        ("refs/tags/stable", "skills", 'ref = "refs/tags/stable"'),
        ("refs/tags/stable", "collections", 'ref = "stable"'),
        ("refs/tags/v1.0.0", "collections", 'version = "^1"'),
        ("refs/heads/v1.0.0", "skills", 'ref = "v1.0.0"'),
    ],
)
def test_in_the_summary_and_in_the_review(user, repo, ref, table, asked):
    start(user, repo, ref, table, asked)
    repo.git("update-ref", ref, repo.commit(NEW))
    is_a_tag = "tags" in ref
    assert (WORDS in user("update").out) == is_a_tag
    assert levels(user) == ({"high"} if is_a_tag else set())


def test_one_that_only_brings_a_collection_a_member(user, repo):
    start(user, repo, "refs/tags/stable", "collections", 'ref = "stable"')
    repo.git("tag", "--force", "stable", repo.commit(skills_at("tea", "pie")))
    assert f"1 file, {WORDS} stable" in user("update").out


def test_one_that_is_asked_for_in_another_way(user, repo):
    start(user, repo, "refs/tags/v1.0.0", "skills", 'ref = "v1.0.0"')
    repo.git("tag", "--force", "v1.0.0", repo.commit(NEW))
    declare(user, "skills", 'version = "^1"')
    user("install")
    assert levels(user, "--offline") == {"high"}


@pytest.mark.parametrize(("tag", "found"), [("v2", {"high"}), ("stable", set())])
def test_without_the_source_it_goes_by_the_name_and_says_so(user, repo, tag, found):
    start(user, repo, f"refs/tags/{tag}", "skills", f'ref = "{tag}"')
    repo.git("tag", "--force", tag, repo.commit(NEW))
    user("update")
    assert levels(user, "--offline") == found
    assert ("looks like the tag" if found else "did not say") in user("diff", "--offline").out


def test_the_ref_of_a_plugin_in_another_repository(user, repo, tmp_path):
    kit = Repository(tmp_path / "github/acme/kit")
    kit.git("tag", "stable", kit.commit(skills_at("skills/tea")))
    plugin = {"name": "kit", "source": {"source": "github", "repo": "acme/kit", "ref": "stable"}}
    repo.commit({".claude-plugin/marketplace.json": json.dumps({"plugins": [plugin]})})
    user("add", "acme/skills", "--plugin", "kit")
    kit.git("tag", "--force", "stable", kit.commit(skills_at("skills/tea", body="Other.\n")))
    assert WORDS in user("update").out
