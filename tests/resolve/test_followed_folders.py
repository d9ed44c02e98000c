"""A followed folder is its own pin: `install` takes what it gains, and the checks say so."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import Link, skill, skills_at, under, write_files, zipped
from tests.support.states import set_entry
from tests.support.user import User

CHECKS = (["lock", "--check"], ["install", "--locked"], ["verify"])


@pytest.fixture
def kit(user):
    user.write(skills_at("kit/pie", "kit/tea"))
    user("add", "./kit", "--follow", "--exclude", "draft-*")
    return user


@pytest.fixture
def team(user, repo):
    """A project in a folder of the user's, whose lock the user follows."""
    repo.commit(skills_at("jam", "pie", "tea"))
    team = User(user / "team")
    team.write({"skills.toml": "[skills]\n"})
    team("add", "acme/skills", "--skill", "pie,tea")
    user("add", "./team", "--from-lock")
    return team


def assert_fresh(user):
    for check in CHECKS:
        user.leaves_alone(*check)
    return user.leaves_alone("install")


def assert_taken(user, why, folders):
    for check in CHECKS:
        result = user(*check, code=1)
        assert why in result.out + result.err
    user("install")
    assert user.folders == folders
    assert_fresh(user)


def test_a_gained_skill(kit):
    kit.write(skills_at("kit/more/jam", "kit/.hidden/jam"))
    assert_taken(kit, "has gained jam", ["jam", "pie", "tea"])
    assert kit.lock["jam"]["source"] == "path:kit/more/jam"


def test_a_lost_a_moved_and_a_renamed_skill(kit):
    (kit / "kit/pie").rename(kit / "kit/old-pie")
    assert_taken(kit, "has moved pie", ["pie", "tea"])
    shutil.rmtree(kit / "kit/tea")
    kit.write(skills_at("kit/chai"))
    assert_taken(kit, "has gained chai; has lost tea", ["chai", "pie"])
    shutil.rmtree(kit / "kit/chai")
    assert_taken(kit, "has lost chai", ["pie"])


def test_a_skill_that_moves_to_another_followed_folder(kit):
    kit.write(skills_at("other/jam"))
    kit("add", "./other", "--follow")
    (kit / "kit/tea").rename(kit / "other/tea")
    assert_taken(kit, "has gained tea", ["jam", "pie", "tea"])


def test_a_patched_member_moves_with_its_patch_and_is_not_lost(kit):
    kit.edit(".skills/tea/SKILL.md", "Boil", "Warm")
    kit("patch", "tea")
    (kit / "kit/tea").rename(kit / "kit/drink")
    assert_taken(kit, "has moved tea", ["pie", "tea"])
    assert b"Warm" in kit.installed("tea")["SKILL.md"]
    shutil.rmtree(kit / "kit/drink")
    assert "using the lock" in assert_fresh(kit).err


@pytest.mark.parametrize(
    "files",
    [
        {"kit/jam/SKILL.md": b"no front matter"},
        under("kit/jam", skill("jam", files={"out": Link("../../absent")})),
        skills_at("kit/copy/tea"),
        skills_at("kit/other/tea", body="Another.\n"),
        skills_at("kit/a/jam") | skills_at("kit/b/jam", body="Another.\n"),
        under("kit/new", skill("draft-1")),
        under("kit/new", skill(">-\n  draft-1")),
        skills_at("kit/tests/jam", "kit/node_modules/x/nut"),
        skills_at("kit/local/jam") | {".gitignore": "local/\n"},
    ],
)
def test_what_install_leaves_out_is_not_stale(kit, files):
    commit_all(kit.folder)
    kit.write(files)
    assert_fresh(kit)
    kit.write(skills_at("kit/bun"))
    assert_taken(kit, "has gained bun", ["bun", "pie", "tea"])


def test_a_denied_skill_and_a_taken_name_are_not_stale(kit):
    kit.write(skills_at("mine/jam", body="Mine.\n"))
    kit("add", "./mine/jam")
    kit.set_policy('deny = [{ source = "path:kit/nut", reason = "No." }]')
    kit.write(skills_at("kit/jam", "kit/nut"))
    assert_fresh(kit)
    assert "`install` would bring them back" in kit("remove", "jam").err


@pytest.mark.parametrize("is_emptied", [False, True])
def test_an_absent_folder_goes_by_the_lock(kit, is_emptied):
    shutil.rmtree(kit / "kit")
    if is_emptied:
        (kit / "kit").mkdir()
    assert "using the lock" in assert_fresh(kit).err


@pytest.mark.parametrize("how", ["sparse", "submodule", "ignored"])
def test_a_member_that_this_checkout_lacks_is_not_lost(kit, how):
    commit_all(kit.folder)
    if how == "sparse":
        git(kit.folder, "update-index", "--skip-worktree", "kit/tea/SKILL.md")
    else:
        git(kit.folder, "rm", "-r", "--cached", "kit/tea")
    if how == "submodule":
        git(kit.folder, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},kit/tea")
    if how == "ignored":
        kit.write({".gitignore": "/kit/tea\n"})
    shutil.rmtree(kit / "kit/tea")
    assert "using the lock" in kit.leaves_alone("install", "--locked").err


def test_a_folder_that_is_not_trusted_is_not_searched(user, teammate, tmp_path):
    write_files(tmp_path, skills_at("kit/tea"))
    user("add", "../kit", "--follow")
    user.hand_over(teammate)
    write_files(tmp_path, skills_at("kit/secret") | {"kit/secret-too/SKILL.md": b"broken"})
    assert "secret" not in str(teammate("install", "--locked")) + str(assert_fresh(teammate))
    assert_taken(user, "has gained secret", ["secret", "tea"])


def test_a_link_out_of_the_repository_is_not_followed(kit, tmp_path):
    write_files(tmp_path, skills_at("private/secret"))
    kit.write({"kit/secret": Link("../../private/secret")})
    assert "secret" not in str(assert_fresh(kit))


def test_an_archive(user):
    user.write({"kit.zip": zipped(skills_at("pie", "tea"))})
    user("add", "./kit.zip", "--follow")
    user.write({"kit.zip": zipped(skills_at("jam", "tea"))})
    assert_taken(user, "has gained jam; has lost pie", ["jam", "tea"])


def test_a_plugin(user):
    def market(*skills):
        plugin = {"name": "food", "source": "./", "strict": False, "skills": skills}
        return {"market/.claude-plugin/marketplace.json": json.dumps({"plugins": [plugin]})}

    user.write(skills_at("market/jam", "market/pie", "market/tea") | market("./pie", "./tea"))
    user("add", "./market", "--plugin", "food")
    assert_fresh(user)
    user.write(market("./jam", "./tea"))
    assert_taken(user, "has gained jam; has lost pie", ["jam", "tea"])
    user.write({"market/.claude-plugin/marketplace.json": "{"})
    assert "not valid JSON" in user.fails(1, "lock", "--check")
    assert "not valid JSON" in user.fails(3, "install")


def test_a_followed_lock_gains_and_withdraws(user, team):
    team("add", "acme/skills@jam")
    assert_taken(user, "has gained jam", ["jam", "pie", "tea"])
    set_entry(user, "skills", "tea", collection="team", hold=True)
    team("disable", "tea", "pie")
    assert_taken(user, "has withdrawn pie, tea", ["jam"])
    team("enable", "tea", "pie")
    assert_taken(user, "has gained pie; has restored tea", ["jam", "pie", "tea"])
    team("remove", "tea")
    assert_taken(user, "has withdrawn tea", ["jam", "pie"])


def test_a_followed_lock_denies(user, team):
    team("deny", "tea", "--reason", "Bad.")
    assert "new `deny` rules" in user.fails(1, "lock", "--check")
    assert "new `deny` rules" in user("install", "--locked", code=3).err and user.folders == ["pie"]
    user("install")
    assert_fresh(user)
    assert "Bad." in user.fails(3, "add", "acme/skills@tea")


def test_a_followed_locks_bad_or_young_entry_is_not_stale(user, team, repo):
    user.set_policy('min-age = "1d"', 'except = { pie = ["min-age"], tea = ["min-age"] }')
    repo.commit(skills_at("jam", "pie", "tea", body="New.\n"), days_ago=0.1)
    user.write(skills_at("elsewhere/nut"))
    team("add", "acme/skills@jam", "../elsewhere/nut")
    assert "nut is left out" in assert_fresh(user).err
    team("disable", "pie")
    assert_taken(user, "has withdrawn pie", ["tea"])


def test_skills_that_the_patterns_leave_out_cost_no_yaml(user):
    user.write(skills_at("kit/tea", "kit/pie", "kit/copy/tea", "kit/tests/teapot"))
    user("add", "./kit", "--follow", "--skill", "t*")
    script = "import sys, skillsync.cli as c; c.run(['install']); print(*sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", script], cwd=user.folder, text=True)
    assert "Up to date" in said and not {"yaml", "dataclasses"} & set(said.split())


def test_a_name_that_a_rename_frees_is_taken_in_the_same_run(kit):
    kit.write(skills_at("other/jam"))
    kit("add", "./other", "--follow")
    kit.write(skills_at("other/tea", body="Another.\n") | under("kit/tea", skill("chai")))
    assert_taken(kit, "has gained tea", ["chai", "jam", "pie", "tea"])


def test_the_last_member_is_renamed_out_of_the_patterns(kit):
    kit("remove", "pie")
    kit.write(under("kit/tea", skill("draft-1")) | under("kit/draft-2", skill("tea")))
    assert_taken(kit, "tea has changed", [])
