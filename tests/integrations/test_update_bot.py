"""The Action's `command: update`, against real git and the stand-in API."""

import base64
import shutil

import pytest

from tests.support.git import commit_all, git
from tests.support.github import TOKEN, Fault, GitHub, serving_api
from tests.support.skills import Link, Script, posix_only, skill, skills_at, under, write_files

BRANCH = "skillsync/update-main"
NEWER = skill(body="Steep it.\n")


@pytest.fixture
def github(user, registry, tmp_path):
    for name in ("tea", "toast"):
        registry.publish(name, 1, skill(name))
    user("add", "tea", "toast")
    commit_all(user.folder)
    with serving_api() as api:
        yield GitHub(user, tmp_path, api)


def run_bot(github, code=0, **inputs):
    job = github.checkout("main").run(command="update", **inputs)
    assert job.code == code, job.log
    return job


def changed(user, branch=BRANCH):
    return git(user.folder, "diff", "--name-only", "--no-renames", "main", branch).splitlines()


def test_one_pull_request_is_opened_refreshed_and_closed(github, user, registry):
    assert "nothing to propose" in run_bot(github).log and not github.api.pulls

    registry.publish("tea", 2, skill(files={"brew.sh": Script(b"echo\n")}))
    job = run_bot(github)
    [pull] = github.api.pulls
    assert (pull["head"], pull["base"], pull["title"]) == (BRANCH, "main", "Update skills")
    assert "**high** `tea`: new script `brew.sh`" in pull["body"] and pull["body"] == job.summary
    first = git(user.folder, "rev-parse", BRANCH)
    run_bot(github)
    assert git(user.folder, "rev-parse", BRANCH) == first

    registry.publish("toast", 2, skill("toast", body="Butter it.\n"))
    run_bot(github)
    assert github.api.pulls == [pull] and "Butter it." in pull["body"]
    assert git(user.folder, "rev-list", "--count", f"main..{BRANCH}") == "1"

    user("update")
    commit_all(user.folder)
    run_bot(github)
    assert pull["state"] == "closed"

    git(user.folder, "revert", "--no-edit", "HEAD")
    github.can_upload = True
    url = run_bot(github).context["steps.upload.outputs.artifact-url"]
    assert f"({url})" in github.api.pulls[1]["body"]  # nobody refused what the bot itself closed


def test_a_closed_proposal_stays_closed_until_what_it_proposes_changes(user, repo, tmp_path):
    repo.commit(skills_at("pie"))
    user("add", "acme/skills", "--skill", "pie")
    commit_all(user.folder)
    repo.commit(skills_at("pie", body="Unwanted.\n"))
    with serving_api() as api:
        github = GitHub(user, tmp_path, api)
        api.faults.append(Fault("POST", 502, is_done=True))
        run_bot(github)
        [pull] = api.pulls
        pull |= {"state": "closed", "body": pull["body"].replace("\n", "\r\n") + "No, thanks."}
        git(user.folder, "branch", "-D", BRANCH)
        repo.commit({**skills_at("pie", body="Unwanted.\n"), **skills_at("jam")})
        user("add", "acme/skills", "--skill", "jam")
        commit_all(user.folder)
        assert "Pull request 1 proposed the same" in run_bot(github).log and api.pulls == [pull]

        pull["merged_at"] = "2026-01-01T00:00:00Z"
        run_bot(github)
        api.pulls[1]["state"] = "closed"
        repo.commit({**skills_at("pie", body="Better.\n"), **skills_at("jam")})
        run_bot(github)
        assert "Better." in api.pulls[2]["body"]


def test_a_long_list_of_what_is_held_back_is_folded(github, user, registry):
    for name in ("jam", "pie", "bun"):
        registry.publish(name, 1, skill(name))
    user("add", "jam", "pie", "bun")
    for name in ("toast", "jam", "pie", "bun"):
        user.edit("skills.toml", f'{name} = "latest"', f"{name} = {{ hold = true }}")
    commit_all(user.folder)
    held_back = run_bot(github).summary.partition("### Held back")[2]
    assert held_back.startswith("\n\n<details><summary>4 skills</summary>\n\n- `")


def test_the_commit_is_the_whole_update_and_nothing_else(user, teammate, repo, tmp_path):
    body = "".join(f"Step {n}.\n" for n in range(9))
    repo.commit({**skills_at("old/tea", "kit/pie", "kit/jam", body=body), "old/tea/a.txt": "a"})
    targets = (
        f"--target={label}" for label in (".claude/skills", ".agents/skills", "ignored/skills")
    )
    user("add", "acme/skills", "--skill", "tea", *targets)
    user("add", "acme/skills/kit", "--follow")
    user.edit(".claude/skills/tea/SKILL.md", "Step 8.", "Our step.")
    user("patch", "tea")
    user.write({".gitignore": "ignored/\n*.log\n", ".claude/skills/mine/SKILL.md": "mine"})
    commit_all(user.folder)
    upstream = skills_at("new/tea", "kit/pie", "kit/bun", body=f"First.\n{body}")
    repo.commit({**upstream, "new/tea/sample.log": "x", "new/tea/run": Script(b"#!/bin/sh\n")})

    with serving_api() as api:
        github = GitHub(user, tmp_path, api).checkout("main")
        strays = ("gha-creds.json", ".claude/skills/mine/SKILL.md", ".claude/skills/stray.md")
        for path in strays:
            (github.workspace / path).write_text("secret")
        git(github.workspace, "add", "gha-creds.json")
        assert github.run(command="update").code == 0, github.log
    paths = changed(user)
    assert {"skills.toml", "skills.lock", "patches/tea.patch"} <= set(paths)
    assert not [path for path in paths if path in strays or path.startswith("ignored")]

    git(teammate.folder, "clone", "--branch", BRANCH, user.folder, ".")
    problems = teammate("verify", "--json", code=1).json["problems"]
    missing = [f"ignored/skills/{name}" for name in ("bun", "pie", "tea")]
    assert sorted(problem["folder"] for problem in problems) == missing
    assert b"Our step." in teammate.installed("tea", ".agents/skills")["SKILL.md"]


def test_what_fails_or_is_gone_is_named_and_the_rest_is_proposed(github, user, registry, repo):
    repo.commit(skills_at("pie", "jam"))
    user("add", "acme/skills", "--skill", "pie")
    commit_all(user.folder)
    repo.commit(skills_at("jam"))
    registry.publish("tea", 2, NEWER)
    registry.publish("toast", 2, under("a", {"@everyone <b>.md": b""}))
    job = run_bot(github, code=3)
    held_back = github.api.pulls[0]["body"].partition("### Held back")[2]
    assert "- `toast`: " in held_back and "- `pie`: " in held_back and "is gone" in held_back
    assert "::error title=skillsync::toast" in job.log
    assert changed(user) == [".skills/tea/.skillsync.json", ".skills/tea/SKILL.md", "skills.lock"]


def test_an_outage_closes_no_pull_request(github, registry):
    registry.publish("tea", 2, NEWER)
    run_bot(github)
    registry.faults.append(lambda request, reply: reply._replace(status=403))
    run_bot(github, code=4)
    assert github.api.pulls[0]["state"] == "open"


def test_a_denied_skill_leaves_in_the_pull_request_and_a_held_one_stays(github, user, registry):
    registry.publish("jam", 1, skill("jam", {"run": Script(b"#!/bin/sh\n")}))
    user("add", "jam")
    user.edit("skills.toml", 'toast = "latest"', "toast = { hold = true }")
    user.set_policy(
        f'deny = [{{ content = "{user.lock["jam"]["content"]}", reason = "Harmful." }}]'
    )
    commit_all(user.folder)
    for name in ("tea", "toast"):
        registry.publish(name, 2, skill(name, body="Later.\n"))
    run_bot(github, code=3)
    held_back = github.api.pulls[0]["body"].partition("### Held back")[2]
    assert "Harmful." in held_back and "- `toast`: held" in held_back
    files = git(user.folder, "ls-tree", "--name-only", f"{BRANCH}:.skills").split()
    assert files == [".gitattributes", "tea", "toast"]
    assert not [path for path in changed(user) if "toast" in path]


def test_a_persons_commit_is_kept_until_its_pull_request_is_closed(github, user, registry):
    registry.publish("tea", 2, NEWER)
    run_bot(github)
    git(user.folder, "checkout", BRANCH)
    user("approve", "tea", "--since", "main...")
    theirs = commit_all(user.folder, "Approve the update")
    git(user.folder, "checkout", "main")
    registry.publish("tea", 3, skill(body="Later.\n"))
    assert "someone has pushed" in run_bot(github).log
    assert git(user.folder, "rev-parse", BRANCH) == theirs

    github.api.pulls[0] |= {"state": "closed", "sha": theirs}
    run_bot(github)
    assert "Later." in github.api.pulls[1]["body"] and "skills.approvals" not in changed(user)


def test_each_project_has_a_branch_of_its_own(github, user, registry):
    user.write({"svc a/skills.toml": (user / "skills.toml").read_bytes()})
    user("-C", "svc a", "install")
    commit_all(user.folder)
    registry.publish("tea", 2, NEWER)
    run_bot(github)
    run_bot(github, working_directory="svc a")
    top, inner = github.api.pulls
    assert inner["title"] == "Update skills in svc a" and inner["head"] != top["head"]
    assert all(path.startswith("svc a/") for path in changed(user, inner["head"]))


def test_the_push_signs_in_with_the_token_and_leaves_it_nowhere(github, user, registry, git_server):
    hosted = git_server.repository("app")
    hosted.git("config", "http.receivepack", "true")
    git(user.folder, "push", hosted.folder, "main")
    github.url, github.server_url = hosted.url, git_server.origin
    registry.publish("tea", 2, NEWER)
    github.checkout("main")
    git(github.workspace, "config", f"http.{git_server.origin}/.extraheader", "Authorization: old")
    secret = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()

    git_server.authorization = "another"
    assert github.run(command="update").code == 4 and "contents: write" in github.log
    git_server.authorization = f"Basic {secret}"
    rule = b"#!/bin/sh\necho '- Commits must have verified signatures.'; seq 50; exit 1\n"
    write_files(hosted.folder, {"hooks/pre-receive": Script(rule)})
    job = github.run(command="update")
    assert job.code == 4 and "verified signatures" in job.log and "contents: write" not in job.log
    (hosted.folder / "hooks/pre-receive").unlink()
    assert github.run(command="update").code == 0, github.log
    assert hosted.git("rev-parse", f"{BRANCH}^") == git(user.folder, "rev-parse", "main")
    assert secret not in github.log + (github.workspace / ".git/config").read_text()


def test_a_token_that_cannot_open_one_fails_with_the_remedy(github, registry):
    registry.publish("tea", 2, NEWER)
    github.api.read_only = True
    assert "pull-requests: write" in run_bot(github, code=4).log


def test_it_does_not_run_on_a_pull_request(github):
    github.branch()
    github.push()
    job = github.checkout().run(command="update")
    assert job.code == 2 and "run it on `schedule`" in job.log


@pytest.mark.parametrize("rules", [".skills/*/**\n", ".skills/*\n!.skills/.gitkeep\n"])
def test_skills_that_git_ignores_stay_out(github, user, registry, rules):
    git(user.folder, "rm", "-r", "--cached", ".skills")
    user.write({".gitignore": rules, ".skills/.gitkeep": ""})
    commit_all(user.folder)
    registry.publish("tea", 2, NEWER)
    run_bot(github)
    assert changed(user) == ["skills.lock"]


@posix_only
def test_a_link_in_one_skills_place_holds_back_no_other(github, user, registry):
    shutil.rmtree(user / ".skills/toast")
    user.write({".skills/toast": Link("tea")})
    commit_all(user.folder)
    registry.publish("tea", 2, NEWER)
    run_bot(github, code=1)
    assert "- `toast`: " in github.api.pulls[0]["body"] and ".skills/tea/SKILL.md" in changed(user)


@posix_only
def test_an_editable_skill_is_no_part_of_an_update(github, user, registry):
    user.write(under("skills/jam", skill("jam")))
    user("add", "./skills/jam", "--editable")
    commit_all(user.folder)
    registry.publish("tea", 2, NEWER)
    run_bot(github)
    assert changed(user) == [".skills/tea/.skillsync.json", ".skills/tea/SKILL.md", "skills.lock"]


def test_line_ends_and_a_dropped_target_are_committed_too(github, user, teammate, registry):
    user("add", "toast", "--target", ".skills", "--target", ".claude/skills")
    user.edit("skills.toml", ', targets = [".skills", ".claude/skills"]', "")
    user.write({".gitattributes": "* text=auto\n", ".skills/.gitattributes": "* vendored\n"})
    commit_all(user.folder)
    registry.publish("tea", 2, skill(files={"a.bat": b"echo\r\n"}))
    run_bot(github)
    git(teammate.folder, "clone", "--branch", BRANCH, user.folder, ".")
    teammate("verify", "--strict")
    assert not (teammate / ".claude/skills/toast").exists()


def test_a_checkout_of_another_owner_works_as_in_a_container(github, registry, monkeypatch):
    registry.publish("tea", 2, NEWER)
    github.checkout("main")
    git(github.origin, "config", "--global", "safe.directory", (github.origin / ".git").as_posix())
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert github.run(command="update").code == 0, github.log
