"""A locked skill that newly reaches an agent is reviewed as a new one."""

import shutil

import pytest

from tests.support.git import commit_all
from tests.support.skills import skill, under

TEA = skill(extra="allowed-tools: Bash\n", files={"run.sh": b"go\n"})
CLAUDE, SHARED = '".claude/skills"', '".agents/skills"'


def single(own="", top='".skills"'):
    return f'targets = [{top}]\n[skills]\ntea = {{ path = "src/tea"{own} }}\n'


def followed(own=""):
    return f'[collections]\nkit = {{ path = "src"{own} }}\n'


def install(user, manifest):
    user.write({**under("src/tea", TEA), "skills.toml": manifest})
    user("install")


def is_reviewed_as_new(user):
    result = user("diff", "--strict", "--fail-on", "high", code=None)
    shown = ["| +Boil water.", "new script run.sh", "newly allowed tools Bash"]
    signs = {result.code == 1, *(text in result.out for text in shown)}
    assert len(signs) == 1, result
    return signs.pop()


@pytest.mark.parametrize(
    ("before", "after", "is_new"),
    [
        (single(", targets = []"), single(), True),
        (single(", targets = []"), single(', targets = ["vendor/skills"]'), True),
        (followed(", targets = []"), followed(), True),
        (single(), single(top=f'".skills", {CLAUDE}'), True),
        (single(top=CLAUDE), single(top=f"{CLAUDE}, {SHARED}"), True),
        (single(top=CLAUDE), single(top=f'{CLAUDE}, ".skills"'), False),
        (single(top=CLAUDE), single(f", targets = [{CLAUDE}]"), False),
        (single(), single(", targets = []"), False),
    ],
)
def test_a_change_of_targets(user, before, after, is_new):
    install(user, before)
    commit_all(user.folder)
    install(user, after)
    assert is_reviewed_as_new(user) == is_new


def test_a_copy_of_a_skill_that_has_no_target(user):
    install(user, single(", targets = []"))
    commit_all(user.folder)
    shutil.copytree(user / "src/tea", user / ".claude/skills/tea")
    assert is_reviewed_as_new(user)
    commit_all(user.folder)
    assert not is_reviewed_as_new(user)


def test_what_else_changed_is_still_found(user):
    install(user, single(", targets = []"))
    commit_all(user.folder)
    user.write(under("other", TEA))
    install(user, single().replace("src/tea", "other"))
    assert is_reviewed_as_new(user) and "source changed to path:other" in user("diff").out
