"""On a terminal, `add` and `update` offer the siblings that a skill lacks."""

import pytest

from tests.support.skills import posix_only, skills_at
from tests.support.terminal import Terminal

pytestmark = posix_only

CTRL_C = "\x03"


@pytest.mark.parametrize(
    ("arguments", "answer", "folders"),
    [
        ("update", "y", ["jam", "pie", "tea"]),
        ("add tea", "", ["tea"]),
        ("add tea", CTRL_C, ["tea"]),
        ("add tea --yes", None, ["tea"]),
        ("update --dry-run", None, []),
    ],
)
def test_only_a_typed_yes_adds_a_sibling(user, arguments, answer, folders):
    user.write(
        {
            **skills_at("kit/tea", body="Run /pie."),
            **skills_at("kit/pie", body="Run /jam."),
            **skills_at("kit/jam"),
            "skills.toml": '[skills]\ntea = { path = "kit/tea" }\n',
        }
    )
    with Terminal(user, *arguments.split()) as terminal:
        if answer is not None:
            terminal.read_until(lambda: "Add jam, pie? [y/N]" in terminal.screen)
            terminal.type(answer)
        assert terminal.finish() == (130 if answer == CTRL_C else 0)
    assert terminal.screen.count("[y/N]") == (answer is not None)
    assert user.folders == folders
