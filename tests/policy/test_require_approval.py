"""`require-approval`, and the approvals of a followed lock."""

import pytest

from tests.support.git import commit_all
from tests.support.skills import skills_at, under
from tests.support.user import User

GATE = ("diff", "--strict", "--fail-on", "high")


@pytest.fixture
def hub(tmp_path, repo):
    """It has approved `tea`, and not `pie`."""
    hub = User(tmp_path / "github/acme/hub")
    repo.commit(skills_at("tea", "pie"))
    hub("add", "acme/skills", "--all")
    hub.set_policy("require-approval = true")
    hub("install")
    hub("approve", "tea")
    commit_all(hub.folder)
    return hub


@pytest.fixture
def follower(user, hub):
    user("add", "acme/hub", "--from-lock")
    commit_all(user.folder)
    return user


def give_tea_a_script(hub, repo):
    repo.commit(skills_at("tea", "pie") | under("tea", {"run.sh": b"go"}))
    hub("update")
    commit_all(hub.folder)


def test_verify_refuses_a_skill_until_it_is_approved_disabled_or_excepted(hub, repo):
    error = hub.fails(3, "verify")
    assert "pie: not approved" in error and "`skillsync approve pie`" in error
    hub("disable", "pie")
    hub("verify")
    hub("enable", "pie")
    hub.set_policy("require-approval = true", 'except = { pie = ["require-approval"] }')
    hub("verify")
    assert "require-approval no longer binds pie" in hub(*GATE, code=1).out
    give_tea_a_script(hub, repo)
    assert "tea: not approved" in hub.fails(3, "verify")


def test_under_an_outer_policy_only_the_approvals_beside_it_count(user, hub):
    outer = ("verify", "--policy", hub / "skills.toml")
    user("add", "acme/skills/tea", "--name", "chai")
    user(*outer)
    user("add", "acme/skills/pie")
    user("approve", "pie")
    assert "pie: not approved in the skills.approvals beside" in user.fails(3, *outer)
    (hub / "skills.approvals").unlink()
    assert "chai, pie: not approved" in user.fails(3, *outer)


def test_a_followed_locks_approvals_count_at_the_followed_commit(follower, hub, repo):
    give_tea_a_script(hub, repo)
    follower("update")
    follower(*GATE, code=1)
    hub("approve", "tea", "pie")
    commit_all(hub.folder)
    follower(*GATE, code=1)
    follower("update")
    assert "(approved by Test <test@example.com>, for hub)" in follower(*GATE, "--offline").out
    follower.set_policy("require-approval = true")
    follower("install")
    follower("verify", "--remote")

    follower.write({".skills/tea/run.sh": "stop"})
    follower("patch", "tea")
    follower(*GATE, code=1)
    assert "tea: not approved" in follower.fails(3, "verify")


def test_verify_remote_proves_them(follower, hub, repo):
    give_tea_a_script(hub, repo)
    follower("update")
    hub("approve", "tea")
    [record] = [
        line for line in (hub / "skills.approvals").read_text().split("\n") if "sha" in line
    ]
    claim = f'approvals.tea = {{ {record}, who = "Nobody" }}'
    follower.edit("skills.lock", 'lock = "skills.lock"', f'lock = "skills.lock"\n{claim}')
    error = follower.fails(3, "verify", "--remote", "--since", "HEAD")
    assert "approvals that the followed project does not: tea" in error


def test_a_change_cannot_bring_its_own_approver(user, hub):
    user("init")
    commit_all(user.folder)
    user("add", "acme/hub", "--from-lock")
    failed = user(*GATE, code=1)
    assert "another project's approvals now count" in failed.out
    assert "`skillsync approve skills.toml`" in failed.err


def test_approvals_pass_through_a_second_hub(teammate, tmp_path, hub):
    second = User(tmp_path / "github/acme/second")
    second("add", "acme/hub", "--from-lock")
    commit_all(second.folder)
    teammate("add", "acme/second", "--from-lock")
    assert list(teammate.lock_file["collections"]["second"]["approvals"]) == ["tea"]


def test_a_hubs_broken_file_approves_nothing_and_stops_nothing(follower, hub):
    hub.write({"skills.approvals": "<<<<<<< ours\n"})
    commit_all(hub.folder)
    assert "its approvals do not count" in follower("update").err
    assert "approvals" not in follower.lock_file["collections"]["hub"]
