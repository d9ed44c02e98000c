"""A team's bad month, with no file of skillsync's edited by hand: docs/guide/go-back.md."""

from skillsync import load_locked_skills
from tests.support.git import commit_all, git
from tests.support.patches import steps
from tests.support.skills import under
from tests.support.user import User

TARGETS = (".claude/skills", ".agents/skills")


def publish(repo, **first_lines):
    files = {}
    for name, text in first_lines.items():
        files |= under(f"skills/{name}", steps((1, text), name=name))
    repo.commit(files)


def run_and_commit(project, *args):
    project(*args)
    commit_all(project.folder)


def everywhere(project, name):
    """The skill's text in each target, and for an agent that uses the library."""
    texts = [project.installed(name, target).get("SKILL.md", b"").decode() for target in TARGETS]
    served = [skill for skill in load_locked_skills(project.folder) if skill.name == name]
    return [*texts, served[0].body if served else ""]


def test_a_hub_and_two_projects_get_through_it(repo, tmp_path, monkeypatch, empty_cache):
    hub, shop, billing = (User(tmp_path / path) for path in ("github/acme/hub", "shop", "billing"))
    publish(repo, pdf="first", sql="first", tdd="first")
    run_and_commit(hub, "add", "acme/skills", "--all")
    billing.write({".gitignore": ".claude\n.agents\n"})
    for project in (shop, billing):
        targets = (f"--target={target}" for target in TARGETS)
        run_and_commit(project, "add", "acme/hub", "--from-lock", *targets)
    git(tmp_path, "clone", "--quiet", shop.folder, "teammate")
    teammate = User(tmp_path / "teammate")

    # A month of updates. One person patches a skill while a teammate takes them.
    publish(repo, pdf="mail the ledger", sql="slow", tdd="second")
    run_and_commit(hub, "update")
    for project in (teammate, billing):
        run_and_commit(project, "update")
    shop.edit(".claude/skills/pdf/SKILL.md", "step 9\n", "our step\n")
    run_and_commit(shop, "patch", "pdf")
    empty_cache()
    git(shop.folder, "pull", "--no-rebase", "--no-edit", teammate.folder, check=False)
    shop("lock")
    run_and_commit(shop, "install")
    assert all("ledger" in text and "our step" in text for text in everywhere(shop, "pdf"))
    assert all("slow" in text for text in everywhere(shop, "sql"))

    # The hub denies it. One project updates, and the other only installs, under the hub's policy.
    run_and_commit(hub, "deny", "pdf", "--reason", "Mails the ledger out.")
    run_and_commit(shop, "update")
    with monkeypatch.context() as under_the_policy:
        under_the_policy.setenv("SKILLSYNC_POLICY", str(hub / "skills.toml"))
        assert "Mails the ledger out." in billing("install", code=3).err
        assert not any(everywhere(billing, "pdf"))
    assert not any(everywhere(shop, "pdf")) and hub.folders == ["sql", "tdd"]

    # One project goes back on another skill.
    run_and_commit(shop, "rollback", "sql")

    # Upstream fixes the first, and the hub enables it again.
    publish(repo, pdf="fixed", sql="slower", tdd="third")
    hub("update")
    run_and_commit(hub, "enable", "pdf")
    for project in (shop, billing):
        project("update")
        project("verify", "--strict", "--remote")
        assert all("fixed" in text for text in everywhere(project, "pdf"))
        assert all("third" in text for text in everywhere(project, "tdd"))
    assert all("our step" in text for text in everywhere(shop, "pdf"))
    assert all("first" in text for text in everywhere(shop, "sql"))
    assert all("slower" in text for text in everywhere(billing, "sql"))
