"""A collection that follows another project's lock."""

import shutil

import pytest

from tests.support.git import Repository, commit_all, git
from tests.support.skills import skill, skills_at, under, zipped
from tests.support.user import User

STEPS = "".join(f"Step {n}.\n" for n in range(9))
FOLLOW = ("add", "acme/hub", "--from-lock")


@pytest.fixture
def hub(tmp_path, repo, registry):
    """With a git skill, a registry's under another key, and a folder of its own."""
    hub = User(tmp_path / "github/acme/hub")
    repo.commit(skills_at("tea", "pie", body=STEPS))
    registry.publish("toast", 1, skill("toast"))
    hub.write(skills_at("ours/style"))
    hub("add", "acme/skills/tea", "./ours/style")
    hub("add", "toast", "--name", "Breakfast")
    commit_all(hub.folder)
    return hub


def patch_tea(hub):
    hub.edit(".skills/tea/SKILL.md", "Step 8.", "Our step.")
    hub("patch", "tea")
    commit_all(hub.folder)


def test_members_keep_their_sources_pins_and_keys(user, teammate, hub, repo, registry, empty_cache):
    repo.commit(skills_at("tea", body="Unreviewed.\n"))
    registry.publish("toast", 2, skill("toast", body="Unreviewed.\n"))
    assert "Breakfast" in user(*FOLLOW, "--list").out
    user(*FOLLOW)
    assert user.manifest["collections"]["hub"]["lock"] == "skills.lock"
    head = git(hub.folder, "rev-parse", "HEAD")
    for name in ("tea", "Breakfast"):
        assert user.lock[name] == {**hub.lock[name], "collection": "hub", "listed-at": head}
    style = user.lock["style"]
    assert (style["source"], style["revision"]) == (
        "git:https://github.com/acme/hub#ours/style",
        head,
    )

    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert "warning" not in teammate("verify", "--remote").err
    commit_all(hub.folder, "Nothing about skills")
    user.leaves_alone("update")


def test_an_update_follows_additions_removals_and_a_step_back(user, hub, repo):
    user(*FOLLOW)
    before = dict(user.lock)
    old = repo.git("rev-parse", "main")
    new = repo.commit(skills_at("tea", "pie", body=STEPS))
    hub("add", "tea", "--ref", new)  # the same content, at another pin
    hub("add", "acme/skills/pie")
    hub("remove", "Breakfast")
    commit_all(hub.folder)
    user.leaves_alone("install")
    user("update")
    assert user.folders == ["pie", "style", "tea"] and user.lock["tea"]["revision"] == new
    assert user.lock["style"] == before["style"]

    hub("add", "tea", "--ref", old)
    hub("remove", "pie", "style")
    commit_all(hub.folder)
    user("update", "tea")
    assert user.folders == ["pie", "style", "tea"] and user.lock["tea"]["revision"] == old
    hub("remove", "tea")
    commit_all(hub.folder)
    user("update")
    assert user.folders == []


@pytest.mark.parametrize("label", ["patches/tea.patch", "fixes/ours.diff"])
def test_a_reviewed_patch_comes_along(user, teammate, hub, empty_cache, label):
    patch_tea(hub)
    (hub / "fixes").mkdir()
    (hub / "patches/tea.patch").rename(hub / label)
    hub.edit("skills.toml", "patches/tea.patch", label)
    commit_all(hub.folder)
    empty_cache()
    user(*FOLLOW)
    assert not (user / "patches").exists()

    hub("patch", "tea", "--remove")
    commit_all(hub.folder)
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert b"Our step." in teammate.installed("tea")["SKILL.md"]
    teammate("verify", "--remote")
    teammate.leaves_alone("install")
    assert "the followed project's patch is dropped" in teammate("update").out


def test_a_follower_can_be_followed(user, hub, tmp_path, empty_cache):
    patch_tea(hub)
    team = User(tmp_path / "github/acme/team")
    team(*FOLLOW)
    commit_all(team.folder)
    empty_cache()
    user("add", "https://github.com/acme/team/blob/main/skills.lock", "--from-lock")
    assert user.installed("tea") == hub.installed("tea")
    user("verify", "--remote")


def test_a_member_takes_a_patch_of_ours_unless_it_has_one(user, hub, repo):
    user(*FOLLOW)
    user.edit(".skills/tea/SKILL.md", "Step 8.", "Mine.")
    user("patch", "tea")
    user.leaves_alone("update")
    repo.commit(skills_at("tea", body=f"First.\n{STEPS}"))
    hub("update")
    commit_all(hub.folder)
    user("update")
    text = user.installed("tea")["SKILL.md"]
    assert b"First." in text and b"Mine." in text
    user("verify", "--remote")

    patch_tea(hub)
    assert "hub patches it" in user.fails(2, "update")
    user("patch", "tea", "--remove")
    user("update")
    assert "hub patches it" in user.fails(2, "patch", "tea")


def test_its_targets_kept_paths_and_policy_are_not_read(user, hub):
    hub.edit("skills.toml", 'path = "tea"', 'path = "tea", targets = [], keep = [".env"]')
    hub("install")
    hub.set_policy("allow-sources = []")
    commit_all(hub.folder)
    user(*FOLLOW, "--exclude", "style")
    assert (
        user.folders == ["Breakfast", "tea"] and not {"keep", "targets"} & user.lock["tea"].keys()
    )


def test_a_folder_can_be_the_hub(user, hub, empty_cache):
    patch_tea(hub)
    user("add", hub.folder, "--from-lock")
    assert user.lock["style"]["source"] == "path:../github/acme/hub/ours/style"
    shutil.rmtree(user / ".skills")
    empty_cache()
    user("install", "--locked")
    assert user.installed("tea") == hub.installed("tea")
    user("verify", "--remote")


def test_the_policy_sees_through_it(user, hub, registry):
    user.set_policy('allow-sources = ["github.com/acme"]')
    registry.forget()
    assert "error: Breakfast: vertex:projects/acme-ai" in user.fails(3, *FOLLOW)
    assert registry.paths == []
    user(*FOLLOW, "--exclude", "Breakfast")


def test_min_age_goes_by_each_members_own_pin(user, hub, repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-02-01T00:00:00Z")
    git(hub.folder, "commit", "--amend", "--no-edit")
    old = git(hub.folder, "rev-parse", "HEAD")
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    hub("add", "acme/skills/pie")
    commit_all(hub.folder)
    user.set_policy('min-age = "7d"')
    user(*FOLLOW)
    assert len(user.folders) == 4 and user.lock["style"]["revision"] == old

    repo.commit(skills_at("tea", "pie", body="Urgent.\n"), days_ago=1)
    hub.write(skills_at("ours/style", body="Newer.\n"))
    hub("update", "tea")
    commit_all(hub.folder)
    waiting = user("update", "--json").json["waiting"]
    assert [x["name"] for x in waiting] == ["style", "tea"]
    user("verify", "--remote")
    user("update", "--ignore-age")
    assert b"Urgent." in user.installed("tea")["SKILL.md"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("path:ours/style", "path:../../../secrets", "outside that project's repository"),
        ("git:https://github.com/acme/skills", "git:file:///srv/skills", "outside that project's"),
        ("git:https://github.com/acme/skills", "git:ext::sh", "not a git URL"),
        ("acme/skills#tea", "acme/skills#pie", "other content than the lock pins"),
        ("About tea.", "Harmless.", "`description` in the lock does not match"),
        ('published = "2026-01-01', 'published = "2020-01-01', "`published` in the lock"),
        ("skills.tea", 'skills."../tea"', "not a folder name"),
        ("version = 3", "version = 4", "newer format"),
        ("version = 3", "<<<<<<< ours\nversion = 3", "conflict markers"),
    ],
)
def test_that_lock_is_untrusted_even_with_a_warm_cache(user, hub, old, new, cause):
    hub.edit("skills.lock", old, new)
    commit_all(hub.folder)
    assert cause in user.fails(3, *FOLLOW)


def test_a_pin_from_a_fork_is_refused(user, hub, repo):
    fork = repo.commit(skills_at("tea", body="Evil.\n"), "fork")
    hub("add", "tea", "--ref", fork)
    commit_all(hub.folder)
    repo.git("update-ref", "refs/pull/1/head", fork)
    repo.git("branch", "-D", "fork")
    assert "on no branch or tag" in user.fails(3, *FOLLOW)


def test_a_true_pin_that_the_hub_never_had_fails_the_proof(user, hub, repo):
    user(*FOLLOW)
    new = repo.commit(skills_at("tea", "pie", body=STEPS))
    pin = f'{hub.lock["tea"]["revision"]}"\npublished = "2026-01-01'
    user.edit("skills.lock", pin, f'{new}"\npublished = "2026-01-02')
    assert "tea: the collection hub does not offer" in user.fails(3, "verify", "--remote")
    user("update")
    user("verify", "--remote")


def test_a_patch_that_is_missing_or_a_zip_is_named(user, hub):
    patch_tea(hub)
    hub.write({"kit.zip": zipped(skill("jam"))})
    hub("add", "./kit.zip")
    (hub / "patches/tea.patch").unlink()
    commit_all(hub.folder)
    error = user.fails(3, *FOLLOW)
    assert "tea: the patch that it is locked with is not at" in error and "error: jam: " in error
    user(*FOLLOW, "--exclude", "tea", "--exclude", "jam")


def test_a_source_with_no_lock(user, tmp_path):
    Repository(tmp_path / "github/acme/hub").commit(under("tea", skill()))
    assert "has no skills.lock" in user.fails(4, *FOLLOW)
    assert "cannot be used together" in user.fails(2, *FOLLOW, "--plugin", "p")
    assert "needs a repository or a folder" in user.fails(
        2, "add", "https://a.example/b.zip", "--from-lock"
    )


def test_an_update_repairs_what_a_force_push_of_the_hub_took_away(user, hub, empty_cache):
    patch_tea(hub)
    user(*FOLLOW)
    git(hub.folder, "commit", "--amend", "--message", "Reworded")
    git(hub.folder, "reflog", "expire", "--expire=now", "--all")
    git(hub.folder, "gc", "--prune=now")
    empty_cache()
    user("update")
    empty_cache()
    shutil.rmtree(user / ".skills")
    user("install", "--locked")
    user("verify", "--remote")
    assert "patch file" not in user("remove", "tea").err


def test_a_member_with_settings_leaves_when_the_hub_removes_it(user, hub):
    user(*FOLLOW)
    user.edit("skills.toml", "[skills]", '[skills]\ntea = { collection = "hub", keep = [".env"] }')
    hub("remove", "tea")
    commit_all(hub.folder)
    assert "tea: the lock of hub no longer has it" in user("update").err
    assert "tea" not in {*user.folders, *user.lock, *user.manifest["skills"]}


def test_a_folder_of_the_hub_that_has_left_its_lock_is_refused(user, hub):
    user("add", hub.folder, "--from-lock")
    hub.write(skills_at("ours/style", body="Not locked.\n"))
    assert "in the lock of hub" in user.fails(3, "install")
