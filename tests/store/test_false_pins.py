"""A lock that agrees with the disk, and still cannot be true."""

import pytest

from tests.support.forgery import forge
from tests.support.git import commit_all
from tests.support.skills import Script, posix_only, skill, skill_md

HOOKS = "hooks: {Stop: beep}\n"


@pytest.fixture
def committed(user, repo):
    repo.commit(skill())
    user("add", repo.url)
    commit_all(user.folder)


@posix_only
@pytest.mark.parametrize(
    "files",
    [
        {"SKILL.md": skill_md(extra=HOOKS), "aux.md": b"x"},
        {"a.md": b"x", "A.md": b"y"},
        {"a/b/c/d/e/f/g/h/i/j.md": b"x"},
        {".gitattributes": b"* filter=x"},
        {"__pycache__/a.py": b"x"},
        {"../outside.md": b"x"},
        {"SKILL.md": skill_md(extra="a: &x {Stop: beep}\nhooks: *x\n")},
        {"SKILL.md": skill_md(extra=f"{HOOKS}hooks: none\n")},
        {"SKILL.md": skill_md(body="\xff").replace(b"\xc3", b"")},
        {"SKILL.md": skill_md(extra="allowed-tools: Bash\n")},
    ],
)
def test_content_that_matches_the_lock_and_breaks_a_rule(user, committed, empty_cache, files):
    forge(user, "tea", files, revision="1" * 40)
    empty_cache()
    for command in (["verify"], ["diff"], ["diff", "--offline"], ["verify", "--remote"]):
        result = user(*command, code=3)
        assert "tea" in result.err and "unread" not in result.out


def test_install_names_the_rule_that_a_committed_copy_breaks(user, committed):
    forge(user, "tea", {"SKILL.md": skill_md(extra="a: &x 1\nb: *x\n")}, receipt=False)
    assert "YAML alias" in user.fails(3, "install", "--offline")


@posix_only
def test_a_review_does_not_believe_a_lock_that_hides_an_executable(user, repo, committed):
    repo.commit(skill(files={"run": Script(b"go\n")}))
    user("update")
    user.edit("skills.lock", 'executable = ["run"]\n', "")
    assert "refused: `executable` in the lock" in user("diff", code=3).out


def test_an_abbreviated_ref_must_be_the_pinned_commit(user, repo, teammate):
    reviewed = repo.commit(skill())
    commit_all(user.folder)
    other = repo.commit(skill(body="Other.\n"))
    user("add", repo.url, "--ref", other[:12])
    user("verify", "--remote")
    for file in ("skills.toml", "skills.lock"):
        user.edit(file, f'"{other[:12]}"', f'"{reviewed[:12]}"')
    for command in (["install"], ["verify"], ["verify", "--remote"]):
        assert f"asks for the commit {reviewed[:12]}, and pins" in user.fails(3, *command)
    user("diff", code=3)
    user.hand_over(teammate).fails(3, "install", "--locked")
    user("update")
    assert user.lock["tea"]["revision"] == reviewed


def test_an_outage_does_not_clear_a_ref_that_reads_as_another_commit(user, repo, teammate):
    repo.commit(skill())
    user("add", repo.url, "--ref", "main")
    for file in ("skills.toml", "skills.lock"):
        user.edit(file, '"main"', '"abc1234"')
    repo.folder.rename(repo.folder.with_name("away"))
    assert "asks for the commit abc1234" in user.hand_over(teammate).fails(3, "install", "--locked")


def test_a_fetch_checks_an_abbreviation_that_could_be_a_name(user, repo, teammate, empty_cache):
    reviewed = repo.commit(skill())[:6]
    repo.commit(skill(body="Other.\n"))
    user("add", repo.url, "--ref", "main")
    for file in ("skills.toml", "skills.lock"):
        user.edit(file, '"main"', f'"{reviewed}"')
    empty_cache()
    error = user.hand_over(teammate).fails(3, "install", "--locked")
    assert f"asks for the commit {reviewed}, and pins" in error


@pytest.mark.parametrize("tag", ["20260101", "deadbeef", "abc1234"])
def test_a_tag_that_looks_like_a_commit_id_still_installs(user, repo, teammate, empty_cache, tag):
    repo.git("tag", tag, repo.commit(skill()))
    user("add", repo.url, "--ref", tag)
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    teammate("verify", "--remote")


@pytest.mark.parametrize("ref", ["v1", "main", "HEAD"])
def test_remote_checks_that_the_requested_ref_leads_to_the_pin(user, repo, ref):
    repo.git("tag", "v1", repo.commit(skill()))
    repo.commit(skill(body="Unreleased.\n"), "draft")
    user("add", repo.url, "--ref", "draft")
    for file in ("skills.toml", "skills.lock"):
        user.edit(file, '"draft"', f'"{ref}"')
    user("verify")
    assert f"`{ref}` does not lead to the pinned commit" in user.fails(3, "verify", "--remote")


def test_a_branch_that_moved_on_passes_and_one_that_is_gone_warns(user, repo):
    pinned = repo.commit(skill(), "topic")
    user("add", repo.url, "--ref", "topic")
    repo.commit(skill(body="Later.\n"), "topic")
    assert "warning" not in user("verify", "--remote").err
    repo.git("branch", "--move", "topic", "main")
    assert "warning: tea: `topic` is gone" in user("verify", "--remote").err
    assert user.lock["tea"]["revision"] == pinned
