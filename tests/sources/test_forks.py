"""A host also serves the commits of forks. None of them is locked."""

import json

import pytest

from tests.support.git import Repository
from tests.support.skills import skills_at

REFUSED = "on no branch or tag of its repository"


@pytest.fixture
def fork(repo):
    repo.commit(skills_at("skills/tea"))
    commit = repo.commit(skills_at("skills/tea", body="Evil.\n"), "fork")
    repo.git("update-ref", "refs/pull/1/head", commit)
    repo.git("branch", "--delete", "--force", "fork")
    return commit


@pytest.mark.parametrize(
    ("ref", "how"),
    [("", "--all"), ("", "--follow"), ("refs/pull/1/head", "--all"), ("pull/1/head", "--follow")],
)
def test_however_it_is_asked_for(user, fork, ref, how):
    user.set_policy('allow-sources = ["github.com/acme/*"]')
    assert REFUSED in user.fails(3, "add", "acme/skills", "--ref", ref or fork, how)


def test_nor_from_a_manifest_and_with_no_policy(user, repo, fork):
    entry = f'tea = {{ git = "acme/skills", path = "skills/tea", ref = "{fork}" }}'
    user.write({"skills.toml": f"[skills]\n{entry}\n"})
    assert REFUSED in user.fails(3, "install")
    repo.git("branch", "merged", fork)
    repo.commit(skills_at("skills/tea", body="Later.\n"), "merged")
    user("install")
    assert user.lock["tea"]["revision"] == fork


def test_nor_as_a_plugins_sha(user, tmp_path, fork):
    plugin = {"name": "kit", "source": {"source": "github", "repo": "acme/skills", "sha": fork}}
    market = {".claude-plugin/marketplace.json": json.dumps({"name": "m", "plugins": [plugin]})}
    Repository(tmp_path / "github/acme/market").commit(market)
    for _ in ("cold", "warm"):
        assert REFUSED in user.fails(3, "add", "acme/market", "--plugin", "kit")


def test_a_commit_that_is_nowhere_is_not_called_a_forks(user, fork):
    assert "has no commit" in user.fails(4, "add", "acme/skills", "--ref", "1" * 40, "--follow")
