"""A person saves a file while skillsync waits for a source."""

import pytest

from tests.support.skills import skill, snapshot

COMMENT = "# mine\n"


@pytest.fixture
def tea(user, registry):
    registry.publish("tea", 1, skill())
    registry.publish("pie", 1, skill("pie"))
    user("add", "tea")
    registry.publish("tea", 2, skill(body="New.\n"))


def save_during_the_next_request(user, registry, name):
    """Returns a list that gets the project's state just after the save."""
    states = []

    def save(_, reply):
        with (user / name).open("a") as file:
            file.write(COMMENT)
        states.append(snapshot(user.folder))
        return reply

    registry.first(1, save)
    return states


@pytest.mark.parametrize(
    ("command", "name"),
    [("add pie", "skills.toml"), ("add pie", "skills.lock"), ("update", "skills.lock")],
)
def test_a_file_that_would_be_rewritten_stops_the_run(user, registry, tea, command, name):
    states = save_during_the_next_request(user, registry, name)
    assert f"{name} changed while skillsync was working" in user(*command.split(), code=1).err
    assert [snapshot(user.folder)] == states
    user(*command.split())
    user("verify")


def test_a_manifest_that_appears_is_not_replaced(user, registry):
    registry.publish("tea", 1, skill())
    states = save_during_the_next_request(user, registry, "skills.toml")
    user("add", "tea", code=1)
    assert [snapshot(user.folder)] == states


def test_a_manifest_that_the_run_only_reads_may_be_saved(user, registry, tea):
    save_during_the_next_request(user, registry, "skills.toml")
    user("update")
    assert (user / "skills.toml").read_text().endswith(COMMENT)
