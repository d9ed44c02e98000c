"""Which of a monorepo's tags count for a skill, and what is said of the others."""

import pytest

from skillsync.errors import NotFoundError
from skillsync.reporter import Reporter
from skillsync.sources.git.releases import Ranges
from skillsync.sources.git.spec import git_source
from tests.support.skills import skills_at

URL = "https://github.com/acme/office"
PDF = "plugins/kit/skills/pdf"


class Warnings(Reporter, list):
    warn = list.append


def best(tags, key="pdf", path=PDF, range="^1", skills=(PDF, "skills/sql")):
    """The tag that is taken, or else the hint, and the warnings. `a=b` puts `a` at b's commit."""
    commits = {tag.partition("=")[0]: tag.rpartition("=")[2] for tag in tags.split()}
    warnings = Warnings()
    ranges = Ranges(URL, commits, lambda commit: skills, warnings)
    try:
        return ranges.versions(key, git_source(URL, path), range)[0].tag, warnings
    except NotFoundError as error:
        return error.hint, warnings


@pytest.mark.parametrize(
    "start",
    [
        *("pdf-v", "pdf-", "pdf--v", "pdf@", "pdf@v", "pdf_v", "pdf/v", "pdf/", "@acme/pdf@"),
        *(f"{PDF}/v", "kit--v", "plugins/kit/v", "office-v", "acme-office@", "@acme/office@"),
        "skill-v",
    ],
)
def test_the_usual_spellings_count(start):
    tags = f"{start}1.4.0 {start}1.10.0 {start}1.11.0-rc.1 {start}2.0.0"
    assert best(tags) == (f"{start}1.10.0", [])


@pytest.mark.parametrize(
    "other",
    [
        *("sql-v1.9.0", "pdf-tools-v1.9.0", "my-pdf-v1.9.0", "pdf-2-1.9.0", "pdf2@1.9.0"),
        *("old/pdf/v1.9.0", "@pdf/sql@1.9.0", "pdf/sql/v1.9.0", "sql-v1.9"),
    ],
)
def test_another_skills_never_do(other):
    assert best(f"v1.0.0 {other}") == ("v1.0.0", [])


@pytest.mark.parametrize(
    ("tags", "options", "tag"),
    [
        ("pdf-v1.0.0 sql-v1.9.0", {"key": "sql"}, "pdf-v1.0.0"),
        ("v1.0.0 sql@1.9.0", {"key": "sql"}, "v1.0.0"),
        ("v1.0.0 papers@1.9.0", {"key": "papers"}, "papers@1.9.0"),
        ("v1.0.0 office-v1.9.0", {"skills": [PDF, "skills/office"]}, "v1.0.0"),
        ("pdf-v1.0.0 kit--v1.9.0 office-v1.9.0", {}, "pdf-v1.0.0"),
        (f"{PDF}/v1.0.0 pdf/v1.9.0", {}, f"{PDF}/v1.0.0"),
        ("@acme/pdf@1.0.0 @fork/pdf@1.9.0", {}, "@acme/pdf@1.0.0"),
        ("office-v1.2.0 sql-v1.9.0", {"path": "."}, "office-v1.2.0"),
        ("oauth-2-v1.2.0 oauth-v1.9.0", {"path": "oauth-2"}, "oauth-2-v1.2.0"),
        ("v1.0.0-2.0.0", {"range": ">=1.0.0-1"}, "v1.0.0-2.0.0"),
    ],
)
def test_the_closest_name_decides(tags, options, tag):
    assert best(tags, **options)[0] == tag


@pytest.mark.parametrize(
    "tag", ["v1.5", "1.5", "v2", "V1.5.0", "v1.05.0", "1.4.0.1", "pdf-v1.5", "release-1.5.0"]
)
def test_a_later_tag_that_does_not_count_is_mentioned(tag):
    taken, [warning] = best(f"v1.4.0 v1.3 {tag}")
    assert taken == "v1.4.0" and f"the tag {tag} is passed over" in warning
    assert f"the tag {tag} is passed over" in best(tag)[0]


@pytest.mark.parametrize("tags", ["v1.3", "v2.0.0 v2=v2.0.0", "v3.0.0 v2.9", "2026.01", "build-7"])
def test_others_are_not(tags):
    assert best(f"v1.4.0 {tags}") == ("v1.4.0", [])


def test_one_in_the_range_is_mentioned_below_a_later_release():
    taken, [warning] = best("v1.4.0 v1.9 v2.5 v3.0.0")
    assert taken == "v1.4.0" and "the tag v1.9 is passed over" in warning


def test_through_the_command_line(user, repo):
    for tag in ("pdf-v0.4.0", "sql-v0.9.0", "v0.5"):
        repo.git("tag", tag, repo.commit(skills_at("skills/pdf", "skills/sql", body=tag)))
    said = user("add", "acme/skills", "--skill", "pdf", "--name", "sql", "--range", "0").err
    assert user.lock["sql"]["tag"] == "pdf-v0.4.0" and said.count("v0.5 is passed over") == 1
    user("verify", "--remote")
    user("add", "acme/skills", "--skill", "pdf", "--name", "sql", "--ref", "pdf-v0.4.0")
    assert "v0.5 is passed over" in user("outdated", "--check").err


def test_a_key_does_not_take_the_tags_of_the_skill_of_that_name(user, repo):
    for tag in ("v1.0.0", "sql@1.9.0"):
        repo.git("tag", tag, repo.commit(skills_at("skills/pdf", "skills/sql", body=tag)))
    user("add", "acme/skills", "--skill", "pdf", "--name", "sql", "--range", "1")
    user.leaves_alone("update")
    assert user.lock["sql"]["tag"] == "v1.0.0"
