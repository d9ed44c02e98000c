"""The gate fails on a source inside the repository that it cannot read."""

import shutil

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import skill, skills_at, under, write_files, zipped


def assert_unread(user, problem):
    assert problem in user.fails(1, "verify", "--strict")
    assert problem in user("diff", "--strict", code=1).out


def as_absent_submodule(user, path):
    head = commit_all(user.folder)
    git(user.folder, "rm", "-r", "--ignore-unmatch", path)
    git(user.folder, "update-index", "--add", "--cacheinfo", f"160000,{head},{path}")
    (user / path).mkdir(parents=True)


@pytest.mark.parametrize("args", [["./kit/tea"], ["./kit/pie.zip"], ["./kit", "--follow"]])
def test_a_submodule_that_is_not_checked_out(user, args):
    user.write({**skills_at("kit/tea"), "kit/pie.zip": zipped(skill("pie"))})
    user("add", *args)
    user("verify", "--strict")
    as_absent_submodule(user, "kit")
    user("verify")
    assert_unread(user, f"cannot be read: `{args[0][2:]}` is ")


def test_a_part_of_a_followed_folder(user):
    user.write(skills_at("kit/tea"))
    user("add", "./kit", "--follow")
    as_absent_submodule(user, "kit/more")
    assert_unread(user, "`kit` lacks more, which is not checked out")


def test_a_sparse_checkout(user):
    user.write(skills_at("src/tea"))
    user("add", "./src/tea")
    commit_all(user.folder)
    git(user.folder, "sparse-checkout", "set", ".skills")
    assert_unread(user, "`src/tea` is not in this checkout")


def test_a_followed_lock_whose_members_are_elsewhere(user, registry):
    registry.publish("tea", 1, skill())
    user.write({"hub/skills.toml": ""})
    user("-C", "hub", "add", "tea")
    user("add", "./hub", "--from-lock")
    commit_all(user.folder)
    (user / "hub/skills.lock").unlink()
    assert_unread(user, "`hub` has no skills.lock")


def test_a_source_outside_the_repository_goes_by_the_lock(user, tmp_path):
    write_files(tmp_path, under("style", skill()))
    user("add", "../style")
    commit_all(user.folder)
    shutil.rmtree(tmp_path / "style")
    user("verify", "--strict")
    user("diff", "--strict")
