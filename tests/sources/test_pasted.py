"""What people paste after `add`: each form installs what it means, or names the command."""

import shlex

import pytest

from tests.support.git import Repository, commit_all, git
from tests.support.skills import skills_at
from tests.support.user import User

NAMES = ("pdf", "sql", "core-a", "core-b")
GITHUB = "https://github.com/acme/skills"


def publish(repo):
    for branch in ("old", "fix/a", "main"):
        repo.commit(skills_at(*(f"skills/{name}" for name in NAMES), body=branch), branch)
    for tag in ("v1", "pdf@1.0"):
        repo.git("tag", tag, "old")


@pytest.fixture(autouse=True)
def repo(tmp_path):
    """As on GitHub, it answers with and without `.git`."""
    repo = Repository(tmp_path / "github/acme/skills.git")
    publish(repo)
    return repo


@pytest.fixture(autouse=True)
def hosts(home, tmp_path):
    """Every other host is a folder in this one."""
    git(home, "config", "--global", f"url.{(tmp_path / 'hosts').as_uri()}/.insteadOf", "https://")
    return tmp_path / "hosts"


def installed(user):
    """Each skill, with the branch that it came from."""
    files = {name: user.installed(name)["SKILL.md"] for name in user.lock}
    return {name: text.decode().rpartition("\n")[2] for name, text in files.items()}


@pytest.mark.parametrize(
    ("line", "names", "branch"),
    [
        (f"{GITHUB}#v1 --skill pdf", "pdf", "old"),
        ("acme/skills#fix/a@pdf", "pdf", "fix/a"),
        ("acme/skills#fix%2Fa -s pdf", "pdf", "fix/a"),
        (f"git+{GITHUB}.git@v1 -s pdf", "pdf", "old"),
        ("acme/skills@v1 -s pdf", "pdf", "old"),
        ("acme/skills@pdf", "pdf", "main"),
        ("acme/skills@pdf --ref v1", "pdf", "old"),
        ("acme/skills@pdf -s sql", "pdf sql", "main"),
        ("acme/skills#pdf@1.0 -s sql", "sql", "old"),
        ("skills.sh/acme/skills/pdf/security/audit", "pdf", "main"),
        ("acme/skills/skills/pdf", "pdf", "main"),
        ("acme/skills/skills/pdf/SKILL.md#v1", "pdf", "old"),
        ("github.com/acme/skills -s pdf", "pdf", "main"),
        ("https://www.github.com/acme/skills/ -s pdf", "pdf", "main"),
        (f"{GITHUB}?tab=readme-ov-file#install -s pdf", "pdf", "main"),
        (f"{GITHUB}/tree/fix/a/skills/pdf", "pdf", "fix/a"),
        (f"{GITHUB}/blob/v1/skills/pdf/SKILL.md?plain=1#L3", "pdf", "old"),
        (f"{GITHUB}/releases/tag/v1 -s pdf", "pdf", "old"),
        (f"{GITHUB}/archive/refs/tags/v1.zip -s pdf", "pdf", "old"),
        ("https://skills.sh/acme/skills/pdf", "pdf", "main"),
        (
            "https://raw.githubusercontent.com/acme/skills/refs/heads/old/skills/pdf/SKILL.md",
            "pdf",
            "old",
        ),
        ("acme/skills --skill pdf sql", "pdf sql", "main"),
        ("acme/skills --skill=pdf,sql", "pdf sql", "main"),
        ("--skill pdf acme/skills", "pdf", "main"),
        ("acme/skills --skill 'core-*'", "core-a core-b", "main"),
        ("acme/skills --skill 'Core A'", "core-a", "main"),
        ("acme/skills --skill '*'", " ".join(NAMES), "main"),
        ("acme/skills -y", " ".join(NAMES), "main"),
        ("npx -y skills@latest add acme/skills -s pdf -y --copy", "pdf", "main"),
    ],
)
def test_it_installs_what_it_means(user, line, names, branch):
    user("add", *shlex.split(line))
    assert installed(user) == dict.fromkeys(names.split(), branch)


@pytest.mark.parametrize(
    ("page", "repository"),
    [
        ("git.test/g/sub/kit/-/tree/old/skills/pdf?ref_type=heads", "git.test/g/sub/kit"),
        ("git.test/g/kit/-/blob/v1/skills/pdf/SKILL.md", "git.test/g/kit"),
        ("git.test/g/kit/src/branch/old/skills/pdf", "git.test/g/kit"),
        ("git.test/g/kit/tree/old/skills/pdf", "git.test/g/kit"),
        ("git.test/~g/kit/tree/old/item/skills/pdf", "git.test/~g/kit"),
        ("git.test/kit/+/refs/heads/old/skills/pdf", "git.test/kit"),
        ("git.test/projects/G/repos/kit/browse/skills/pdf?at=v1", "git.test/scm/G/kit.git"),
        ("me@bitbucket.org/g/kit/src/old/skills/pdf/", "bitbucket.org/g/kit"),
        (
            "org@dev.azure.com/org/p/_git/kit?path=/skills/pdf&version=GBold",
            "dev.azure.com/org/p/_git/kit",
        ),
    ],
)
def test_the_folder_pages_of_other_hosts(user, hosts, page, repository):
    publish(Repository(hosts / repository))
    user("add", f"https://{page}")
    assert installed(user) == {"pdf": "old"}
    assert user.manifest["skills"]["pdf"]["git"] == f"https://{repository}"


@pytest.mark.parametrize(
    "url",
    [
        "https://org:SECRET@dev.azure.com/org/p/_git/kit",
        "https://SECRET@github.com/acme/skills/tree/main/skills/pdf",
        "https://git.test/g/kit?private_token=SECRET",
        "https://me:SECRET#x@git.test/g/kit",
        "https://me:SECRET?x@git.test/g/kit",
        "SECRET@github.com/acme/skills",
    ],
)
def test_a_secret_is_refused_and_not_echoed(user, url):
    assert "SECRET" not in user.fails(2, "add", url)


@pytest.mark.parametrize("repository", ["git.test/g/team/tree/kit", "git.test/g/team/raw/x/kit"])
def test_a_repository_whose_url_looks_like_a_page(user, hosts, repository):
    publish(Repository(hosts / repository))
    user("add", f"https://{repository}", "--skill", "pdf")
    assert installed(user) == {"pdf": "main"}


def test_a_part_that_is_not_used_is_mentioned_and_not_stored(user):
    url = "https://raw.githubusercontent.com/acme/skills/main/skills/pdf/SKILL.md?token=SECRET"
    said = user("add", url).err
    assert "the URL's token is not used" in said
    assert "SECRET" not in said + (user / "skills.toml").read_text()
    said = user("add", f"{GITHUB}/tree/main/skills/sql#usage").err
    assert "`#usage` is no branch or tag" in said


@pytest.mark.parametrize(
    ("line", "code", "way"),
    [
        ("pdf@anthropic-agent-skills", 2, "skillsync add anthropics/skills --plugin pdf"),
        ("docs@acme/skills", 2, "skillsync add acme/skills --plugin docs"),
        ("docs@our-market", 2, "skillsync add OWNER/REPO --plugin docs"),
        ("acme/skills pdf", 2, "skillsync add acme/skills --skill pdf"),
        ("pdf", 2, "skillsync add OWNER/REPO --skill pdf"),
        ("acme/skills/pdf", 4, "skillsync add acme/skills --skill pdf"),
        ("https://skills.sh/acme", 2, "give a skill's page"),
        (f"{GITHUB}/tree/main/skills/pdf/scripts", 4, "a folder that holds a SKILL.md"),
        (f"{GITHUB}/issues/3", 2, "skillsync add acme/skills"),
        (f"{GITHUB}#v1 --ref main", 2, "two refs are given"),
        (f"{GITHUB}#v9 -s pdf", 4, "v9"),
        ("acme/skills@nope", 4, "nor is `nope` a branch or tag"),
    ],
)
def test_it_names_the_command_and_not_google(user, line, code, way):
    said = user.fails(code, "add", *line.split())
    assert way in said
    assert "google" not in said.lower()


def test_pull_takes_no_repository(user):
    assert "Google" not in user.fails(2, "pull", "acme/skills@pdf")


def test_a_word_that_is_a_ref_and_a_skill_needs_a_choice(user, repo):
    repo.git("tag", "pdf", "old")
    assert "--skill pdf or --ref pdf" in user.fails(2, "add", "acme/skills@pdf", "-y")
    user("add", "acme/skills@pdf", "--all")
    assert installed(user) == dict.fromkeys(NAMES, "old")


def test_a_declared_skills_name_stands_for_its_source(user):
    user("add", "acme/skills@pdf")
    user("add", "pdf", "--ref", "v1")
    assert installed(user) == {"pdf": "old"}
    user("add", "pdf@fix/a")
    assert installed(user) == {"pdf": "fix/a"}


def test_one_repository_is_one_source_however_it_is_spelt(user, repo):
    user("add", "acme/skills@pdf")
    repo.commit(skills_at("skills/pdf", body="newer"))
    result = user.leaves_alone("add", f"{GITHUB}.git", "-s", "pdf")
    assert "Already declared" in result.out
    assert "keeps that spelling" in result.err
    user.edit("skills.toml", GITHUB, f"{GITHUB}.git")
    user("install")
    assert installed(user) == {"pdf": "main"}


def test_a_manifest_further_up_is_named(user):
    user("init")
    inner = User(user / "new")
    assert "The manifest is ../skills.toml." in inner("add", "acme/skills@pdf").out
    commit_all(inner.folder)
    assert "outside this repository" in inner("add", "acme/skills@sql").err


def test_help_may_come_before_the_command(user):
    assert user("--help", "add").out == user("add", "--help").out


def test_a_page_that_is_pasted_into_the_manifest_is_named_as_one(user):
    page = "https://github.com/acme/skills/tree/main/tea"
    user.write({"skills.toml": f'[skills]\ntea = {{ git = "{page}" }}\n'})
    assert "a page of https://github.com/acme/skills; `skillsync add`" in user.fails(4, "install")
