"""Front matter that Claude Code cannot read gets no new pin, and an older lock still holds."""

import pytest

from tests.support.forgery import forge
from tests.support.skills import skill, under, zipped

QUOTED = 'allowed-tools: "Read", "Grep"\n'


def test_add_names_the_line_and_the_cause(user):
    user.write({"tea.zip": zipped(skill(extra=QUOTED))})
    error = user.fails(3, "add", "tea.zip")
    assert "line 4 of SKILL.md" in error and "allowed-tools: Read, Grep" in error


def test_validate_fails_on_what_add_refuses(user):
    user.write(under("tea", skill(extra=QUOTED)))
    assert "line 4 of SKILL.md" in user.fails(1, "validate", "--path", "tea")


@pytest.mark.parametrize(
    ("written", "locked"),
    [(QUOTED, ('"Read"', '"Grep"')), ("allowed-tools:\n  - Read, Grep\n", ("Read, Grep",))],
)
def test_a_lock_with_the_earlier_reading_holds(user, teammate, site, empty_cache, written, locked):
    site.files["/tea.zip"] = zipped(skill())
    user("add", f"{site.url}/tea.zip")
    site.files["/tea.zip"] = zipped(skill(extra=written))
    forge(user, "tea", skill(extra=written), allowed_tools=locked)
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    teammate("verify", "--strict", "--remote")
    teammate("validate")
    teammate("update")
    assert teammate.installed("tea") == skill(extra=written)
