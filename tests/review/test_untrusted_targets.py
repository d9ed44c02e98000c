"""A target that needs consent is a high finding in the change that brings it."""

import shutil

import pytest

from tests.support.git import commit_all
from tests.support.skills import Link, posix_only, skill, under


def declare(user, top=".skills", own=""):
    own = f', targets = ["{own}"]' if own else ""
    manifest = f'targets = ["{top}"]\n[skills]\ntea = {{ path = "src"{own} }}\n'
    user.write({**under("src", skill()), "skills.toml": manifest})
    user("lock")


def found(user, *args):
    findings = user("diff", "--json", *args).json["findings"]
    return [(x["level"], x["subject"]) for x in findings if x["kind"] == "untrusted-target"]


@pytest.mark.parametrize("where", ["top", "own"])
def test_a_new_one_whatever_this_machine_remembers(user, monkeypatch, where):
    declare(user)
    commit_all(user.folder)
    declare(user, **{where: "lib/site-packages"})
    assert "is not installed" in user("verify", code=1).err
    user("trust", "lib")
    user("install")
    assert found(user) == [("high", "lib/site-packages")]
    monkeypatch.setenv("SKILLSYNC_TRUST", str(user / "lib"))
    assert found(user) == []


def test_one_that_the_base_had_in_any_spelling(user):
    declare(user, "tools")
    assert found(user, commit_all(user.folder)) == []
    declare(user, own="./a/../tools/")
    assert found(user) == []


def test_a_skills_own_against_a_lock_file(user):
    declare(user, "tools")
    shutil.copy(user / "skills.lock", user / "old.lock")
    declare(user, "tools", ".github")
    assert found(user, "old.lock") == [("high", ".github")]


@posix_only
@pytest.mark.parametrize(
    ("target", "before", "after", "subject"),
    [
        (".skills", {}, {".skills": Link(".github")}, ".skills -> .github"),
        ("a", {"a": Link("b"), "b": Link("skills")}, {"b": Link("lib")}, "a -> lib"),
        ("lib", {"lib": Link("skills")}, {"lib": None}, "lib"),
        ("a/skills", {"b/skills": Link("../lib")}, {"a": Link("b")}, "a/skills -> lib"),
    ],
)
def test_an_old_one_that_a_link_leads_elsewhere(user, target, before, after, subject):
    user.write(before)
    declare(user, target)
    commit_all(user.folder)
    for path, link in after.items():
        (user / path).unlink(missing_ok=True)
        user.write({path: link} if link else {})
    assert found(user) == [("high", subject)]
    commit_all(user.folder)
    assert found(user) == []
