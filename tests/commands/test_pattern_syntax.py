"""A pattern in a syntax that we do not have is an error, unless a skill is really called that."""

import json
import shutil

import pytest

from tests.support.skills import skill, skills_at, under
from tests.support.states import set_entry

FOREIGN = {
    "!draft-*": "negation",
    "!(draft-a)": "negation",
    "{pie,tea}": "braces",
    "pie|tea": "list in one string",
    "@(pie|tea)": "extended glob",
    "^draft": "regular expression",
    "draft-.*": "regular expression",
    r"draft-\w+": "regular expression",
    "[^d]*": "write `[!`",
    "[[:alpha:]]*": "POSIX class",
    "'pie'": "quotes",
    "[pt*": "not closed",
    "skill:draft-*": "wildcard",
    "": "is empty",
}


@pytest.fixture(autouse=True)
def source(user):
    user.write(skills_at("src/draft-a", "src/pie", "src/tea"))


def declare(user, key, pattern):
    entry = f'kit = {{ path = "src", {key} = [{json.dumps(pattern)}] }}'
    user.write({"skills.toml": f"[collections]\n{entry}\n"})


@pytest.mark.parametrize("pattern", FOREIGN)
def test_every_place_refuses_it(user, pattern):
    for flags in (["--skill"], ["--all", "--exclude"], ["--follow", "--skill"]):
        assert FOREIGN[pattern] in user.fails(2, "add", "./src", *flags, pattern)
    for key in ("include", "exclude"):
        declare(user, key, pattern)
        assert FOREIGN[pattern] in user.fails(2, "install")


@pytest.mark.parametrize("pattern", ["pie,tea", "pie tea"])
def test_a_list_is_refused_when_it_is_put_into_a_locked_collection(user, pattern):
    user("add", "./src", "--follow", "--name", "kit")
    assert "--exclude a --exclude b" in user.fails(
        2, "add", "./src", "--follow", "--exclude", pattern
    )
    declare(user, "exclude", pattern)
    assert "list in one string" in user.fails(2, "lock")


def test_skill_still_takes_names_between_commas(user):
    assert "negation" in user.fails(2, "add", "./src", "--skill", "pie,!tea")
    user("add", "./src", "--skill", "pie, tea")
    assert user.folders == ["pie", "tea"]


@pytest.mark.parametrize("pattern", ["**/gone", "[!d]*x", ".*", "v1.*", "old stuff/", "c++"])
def test_a_glob_may_match_nothing(user, pattern):
    user("add", "./src", "--follow", "--exclude", pattern)
    assert len(user.folders) == 3


def test_a_lock_that_has_such_a_pattern_goes_on_working(user):
    user("add", "./src", "--follow", "--exclude", "gone")
    for file in ("skills.toml", "skills.lock"):
        user.edit(file, '"gone"', '"pie,tea"')
    user.leaves_alone("install", "--locked")
    assert "list in one string" in user.leaves_alone("update").err


@pytest.mark.parametrize("name", ["!odd", "a,b", "{x}"])
def test_a_skill_with_such_a_name_can_be_named(user, teammate, name):
    user.write(under(f"src/{name}", skill("Odd Name")))
    teammate("add", user / "src", "--skill", name)
    user("add", "./src", "--follow", "--skill", name, "--skill", "tea")
    assert teammate.folders == [name] and user.folders == sorted([name, "tea"])
    user("remove", name)
    user("install")
    assert user.folders == ["tea"]


def test_what_remove_writes_outlives_the_skill(user):
    user.write(under("src/a,b", skill("Odd Name")))
    user("add", "./src", "--follow")
    user("remove", "a,b")
    shutil.rmtree(user / "src/a,b")
    (user / "skills.lock").unlink()
    assert user("lock").err == ""


@pytest.mark.parametrize("path", ["!notes.md", "{a,b}.env", ".env,.venv"])
def test_keep_takes_no_negation_or_list(user, repo, path):
    repo.commit(skills_at("tea"))
    user("add", "acme/skills", "--all")
    set_entry(user, "skills", "tea", keep=[path, "[id]"])
    assert f"`{path}` is a negation or a list" in user.fails(2, "install")
