"""What a desktop leaves in an agent's folder is reviewed only if git tracks it."""

from tests.support.git import commit_all, git
from tests.support.skills import posix_only, skills_at


@posix_only
def test_only_tracked_litter_is_a_change(user):
    user.write({**skills_at("kit/tea"), **skills_at(".skills/mine")})
    user("add", "./kit/tea")
    commit_all(user.folder)
    for folder in ".skills", ".skills/tea", ".skills/mine":
        for name in "Icon\r", ".DS_Store", "._SKILL.md", "Thumbs.db":
            (user / folder / name).write_text("x")
    result = user("diff")
    assert "No skill differs" in result.out + result.err
    git(user.folder, "add", ".skills/mine/._SKILL.md")
    assert "._SKILL.md" in user("diff").out
