"""No value of a repeated option is dropped."""

import pytest

from skillsync.cli.parser import parameters_of
from skillsync.cli.table import COMMANDS, load_command
from tests.support.skills import skills_at


def options_with_one_value(name):
    for option in parameters_of(load_command(name)):
        if option.flags and not (option.kind is bool or option.is_list):
            yield option.flags


@pytest.mark.parametrize("command", COMMANDS)
def test_two_values_for_an_option_that_takes_one_are_refused(user, command):
    for spellings in options_with_one_value(command):
        error = user.fails(2, command, spellings[0], "1", f"{spellings[-1]}=2")
        assert spellings[0] in error and "takes one value" in error


def test_the_same_value_twice_is_one_value(user):
    user.write(skills_at("kit/tea"))
    user("add", "./kit/tea", "--name", "brew", "--name", "brew")
    assert user.folders == ["brew"]


def test_each_folder_starts_from_the_one_before(user):
    user.write({"a/b/README.md": ""})
    user("init", "-C", "a", "-C", "b")
    assert (user / "a/b/skills.toml").exists()


@pytest.mark.parametrize("files", ["strict.toml lax.toml", "lax.toml strict.toml"])
def test_every_policy_must_pass(user, files):
    user.write(skills_at("kit/tea") | {"lax.toml": '[policy]\nallow-sources = ["path:kit/tea"]\n'})
    user.write({"strict.toml": '[policy]\nallow-sources = ["github.com/acme/*"]\n'})
    flags = [f"--policy={file}" for file in files.split()]
    assert "strict.toml" in user("add", "./kit/tea", *flags, code=None).err
    assert not (user / "skills.lock").exists()


def test_info_lists_every_skill_that_is_named(user):
    user.write(skills_at("kit/jam", "kit/pie", "kit/tea"))
    found = user("info", "./kit", "--skill", "pie", "--skill", "tea", "--json").json
    assert [skill["name"] for skill in found["skills"]] == ["pie", "tea"]
