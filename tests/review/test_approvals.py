"""`approve`, and what an approval does to a review."""

import re
import shlex
import tomllib

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import Link, Script, posix_only, skill, skills_at, under

GATE = ("diff", "main", "--strict", "--fail-on", "high")
OWN = ".claude/skills/own"


@pytest.fixture
def publish(user, repo):
    """On a branch of a project with two skills. Call it with `tea`'s new files."""
    repo.commit(skills_at("tea", "pie"))
    user("add", "acme/skills", "--all")
    commit_all(user.folder)
    git(user.folder, "checkout", "-b", "topic")

    def publish(files):
        repo.commit(skills_at("tea", "pie") | under("tea", files))
        user("update")

    return publish


def records(user):
    return tomllib.loads((user / "skills.approvals").read_text("utf-8")).get("approvals", {})


def run_hint(user, text):
    user(*shlex.split(re.search(r"`skillsync (approve.*?)`", text)[1]))


@pytest.mark.parametrize("keep", ["run.sh", "scripts/", ".env"])
def test_an_approval_of_a_skills_files_does_not_cover_a_kept_path(user, publish, keep):
    gate = ("diff", "--fail-on", "medium")
    user("approve", "tea")
    commit_all(user.folder)
    user.edit("skills.toml", 'path = "tea"', f'path = "tea", keep = ["{keep}"]')
    user("install")
    run_hint(user, user(*gate, code=1).err)
    user(*gate)
    user.edit("skills.toml", "keep = [", 'keep = ["more.sh", ')
    user("install")
    user(*gate, code=1)
    user("approve")
    user(*gate)


def test_the_gate_goes_green_and_red_again_with_one_more_byte(user, publish):
    publish({"run.sh": b"go\n"})
    commit_all(user.folder)
    run_hint(user, user(*GATE, code=1).err)
    assert records(user)["tea"][0]["who"] == "Test <test@example.com>"
    out = user(*GATE).out
    assert out.splitlines()[2] == "This change adds approvals by Test <test@example.com>: tea"
    assert "new script run.sh (approved by Test <test@example.com>)" in out
    assert "skillsync approve" not in user(*GATE, "--format", "markdown").out
    assert user(*GATE, "--json").json["findings"][0]["approvedBy"] == "Test <test@example.com>"
    publish({"run.sh": b"go \n"})
    user(*GATE, code=1)


@posix_only
def test_a_mode_is_part_of_what_is_approved(user, publish):
    publish({"run.sh": b"go\n"})
    user("approve")
    publish({"run.sh": Script(b"go\n")})
    user(*GATE, code=1)


def test_a_patch_is_part_of_what_is_approved(user, publish):
    publish({"run.sh": b"go\n"})
    user("approve")
    user.write({".skills/tea/run.sh": "stop\n"})
    user("patch", "tea")
    user(*GATE, code=1)
    user("approve")
    user(*GATE)
    assert len(records(user)["tea"]) == 1


def test_with_no_name_it_approves_every_level_of_all_that_diff_shows(user, publish):
    publish({"run.sh": b"go\n"})
    user("remove", "pie")
    user.write(under(OWN, skill("own", files={"a.py": b"1"})) | {".claude/skills/note.md": "Hi."})
    user.set_policy('min-age = "1m"')
    user("install")
    user("approve", "--note", 'Read "all"\nof it.')
    assert set(records(user)) == {"tea", OWN, ".claude/skills/note.md", "skills.toml"}
    assert records(user)["tea"][0]["note"] == 'Read "all"\nof it.'
    user("diff", "--strict", "--fail-on", "low")
    assert "left to approve" in user.leaves_alone("approve").out
    user.leaves_alone("approve", "tea", OWN, "skills.toml")


def test_since_approves_a_branch_that_is_committed(user, publish):
    publish({"run.sh": b"go\n"})
    commit_all(user.folder)
    assert "--since" in user.leaves_alone("approve").err
    user("approve", "--since", "main...")
    assert set(records(user)) == {"tea"}


@pytest.mark.parametrize("word", [OWN, f"./{OWN}/", "own"])
def test_a_hand_written_skill_is_approved_as_it_is(user, publish, word):
    user.write(under(OWN, skill("own", files={"a.py": b"1\n"})) | {".gitignore": "*.log\n"})
    commit_all(user.folder)
    user.write({f"{OWN}/only-here.log": "x"})
    user("approve", word)
    (user / OWN / "only-here.log").unlink()
    user(*GATE)
    user.write({f"{OWN}/more.md": "x"})
    user(*GATE, code=1)


def test_an_approval_holds_in_a_checkout_with_other_line_ends(user, publish):
    git(user.folder, "config", "core.autocrlf", "true")
    user.write(under(OWN, skill("own", files={"a.py": b"1\r\n"})))
    user("approve")
    commit_all(user.folder)
    git(user.folder, "config", "core.autocrlf", "false")
    (user / OWN / "a.py").unlink()
    git(user.folder, "checkout", ".")
    assert (user / OWN / "a.py").read_bytes() == b"1\n"
    user(*GATE)
    user.write({f"{OWN}/a.py": b"1\r\n"})
    user(*GATE, code=1)


@posix_only
def test_an_approved_link_covers_what_it_leads_to(user, publish):
    user.write(
        under("docs/own", skill("own", files={"a.py": b"1"})) | {OWN: Link("../../docs/own")}
    )
    commit_all(user.folder)
    run_hint(user, user(*GATE, code=1).err)
    user(*GATE)
    user.write({"docs/own/a.py": b"2"})
    user(*GATE, code=1)


def test_an_approved_policy_cannot_come_back_after_it_was_tightened(user, publish):
    def merge(*policy):
        user.set_policy(*policy)
        user("lock")
        commit_all(user.folder)
        git(user.folder, "branch", "--force", "main")

    merge('min-age = "2d"')
    user.set_policy('min-age = "1d"')
    run_hint(user, user(*GATE, code=1).err)
    user(*GATE)
    user.set_policy('min-age = "1h"')
    user(*GATE, code=1)
    merge('min-age = "1d"')
    merge('min-age = "3d"')
    user.set_policy('min-age = "1d"')
    run_hint(user, user(*GATE, code=1).err)
    user(*GATE)


def test_approved_files_from_another_source_need_a_new_approval(user, publish):
    user("approve", "tea")
    commit_all(user.folder)
    user.write(skills_at("fork/tea"))
    user("remove", "tea")
    user("add", "./fork/tea")
    run_hint(user, user(*GATE, code=1).err)
    user(*GATE)


def test_a_skill_cannot_pass_for_the_project(user, publish):
    user.write(under("src", skill("odd", files={"a.py": b"1"})))
    user("add", "./src", "--name", "skills.toml")
    user("approve", "skills.toml")
    run_hint(user, user(*GATE, code=1).err)
    user(*GATE)


def test_an_approval_alone_is_a_change(user, publish):
    user("approve", "pie")
    markdown = user("diff", "--format", "markdown").out
    assert "- **This change adds approvals** by `Test <test@example.com>`: `pie`" in markdown


def test_a_false_pin_cannot_be_approved(user, publish):
    user.edit("skills.lock", 'description = "', 'description = "Not ')
    assert "a false pin cannot be approved" in user.fails(3, "approve")
    commit_all(user.folder)
    assert "a false pin cannot be approved" in user.fails(3, "approve", "tea")


def test_unread_content_cannot_be_approved(user, publish, empty_cache):
    publish({"run.sh": b"go\n"})
    user("approve")
    user.write(under(OWN, skill("own", files={"id_rsa": b"secret"})))
    user.write(under(".claude/skills/fine", skill("fine")))
    error = user.fails(1, "approve")
    assert "unread content cannot be approved" in error and "approve .claude/skills/fine`" in error
    (user / ".skills/tea/run.sh").unlink()
    empty_cache()
    assert "unread content" in user.fails(1, "approve", "tea", "--offline")
    user("diff", "--offline", "--fail-on", "high", code=1)


def test_what_is_not_locked_yet_cannot_be_approved(user, publish):
    user.write(skills_at("src/own"))
    user("add", "./src/own")
    user.write({"src/own/a.py": "1"})
    assert "unread content" in user.fails(1, "approve", "own")
    assert "did you mean `tea`" in user.fails(2, "approve", "teas")


def test_taking_a_skill_away_approves_none_of_it(user, publish):
    user("approve", "pie")
    user("deny", "tea", "--reason", "Harmful.")
    user("remove", "pie")
    assert "nothing uses any more: pie" in user("approve").err
    assert set(records(user)) == {"skills.toml"}
    assert "denied" in user.fails(3, "approve", "tea")


def test_two_people_can_approve_one_skill(user, publish):
    user("approve", "tea", "--note", "Mine.")
    git(user.folder, "config", "user.name", "Other")
    user("approve", "tea")
    assert [each.get("note") for each in records(user)["tea"]] == [None, "Mine."]


def test_without_git_skills_are_approved_by_name(user):
    user.write(skills_at("src/tea"))
    user("add", "./src/tea")
    assert "name the skills" in user.fails(2, "approve")
    user("approve", "tea")
    assert set(records(user)) == {"tea"}


@pytest.mark.parametrize("had_the_file", [False, True])
def test_lock_finishes_a_merge_of_approvals(user, publish, had_the_file):
    if had_the_file:
        user("approve", "skills.toml")
    commit_all(user.folder)
    for branch, name in (("a", "pie"), ("b", "tea")):
        git(user.folder, "checkout", "-b", branch, "topic")
        (user / "skills.approvals").unlink(missing_ok=True)
        user("approve", name)
        commit_all(user.folder)
    git(user.folder, "merge", "a", check=False)
    assert "run `skillsync lock`" in user.fails(2, "diff")
    assert "Merged both sides" in user("lock").out
    assert set(records(user)) == {"pie", "tea"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2\n", "newer format"),
        ("[[approvals.tea]]\n", "no valid `version`"),
        ("version = 1\n[approvals.tea]\n", "must be a list of tables"),
        ('version = 1\n[[approvals.tea]]\nhash = "x"\n', "must be a SHA-256 hash"),
        ("version = 1\n[[approvals.tea]]\nwho = 1\n", "must be a string"),
        ("[", "not valid TOML"),
    ],
)
def test_a_broken_file_is_named_and_left_alone(user, text, cause):
    user("init")
    user.write({"skills.approvals": text})
    assert cause in user.fails(2, "approve", "skills.toml")


def test_a_file_saved_on_windows_reads_the_same(user, publish):
    publish({"run.sh": b"go\n"})
    user("approve")
    text = (user / "skills.approvals").read_bytes()
    user.write({"skills.approvals": b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")})
    user(*GATE)


def test_the_printed_command_works_on_a_committed_branch(user, publish):
    publish({".env": b"A=1\n"})
    commit_all(user.folder)
    git(user.folder, "branch", "--force", "main")
    publish({".env": b"A=1\n", "run.sh": b"ls\n"})
    commit_all(user.folder)
    assert "unread content" in user.fails(1, "approve", "tea", "--since", "upstream/main...")
    run_hint(user, user(*GATE, code=1).err)
    user(*GATE)


def test_the_printed_command_tells_a_skill_from_a_collection(user, repo):
    repo.commit(skills_at("tea"))
    user("add", "acme/skills", "--all", "--follow")
    commit_all(user.folder)
    user.write(under("src", skill("odd", files={"a.py": b"1"})))
    [name] = user.manifest["collections"]
    user("add", "./src", "--name", name)
    assert f"`skillsync approve skill:{name}`" in user("diff", "--fail-on", "high", code=1).err


def test_a_shadow_is_approved_with_the_skill_that_holds_it(user, publish):
    user.write(under(OWN, skill("own")) | under(f"{OWN}/inner", skill("tea")))
    assert "no hand-written one" in user.fails(2, "approve", f"{OWN}/SKILL.md")
    run_hint(user, user(*GATE, code=1).err)
    assert set(records(user)) == {OWN, "tea"}
    user(*GATE)


def test_the_first_screen_shows_what_the_change_approves_for_itself(user, publish):
    user.set_policy('min-age = "1m"')
    user("lock")
    commit_all(user.folder)
    user.set_policy()
    for number in range(12):
        user.write(under(f"{OWN}{number}", skill(f"own{number}", files={"a.py": b"1"})))
    user("approve")
    first = user("diff", "--format", "markdown").out.partition("<details>")[0]
    assert "`Test <test@example.com>`: `skills.toml`, " in first
    assert "**Approved by this change**\n- **high**: the policy is loosened: `min-age is" in first
    assert "This change adds" in user("diff", "--format", "markdown", "--max-bytes", "2000").out


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_the_command_in_a_review_works_where_diff_was_typed(user, publish, teammate, form):
    publish({"run.sh": b"ls\n"})
    assert "skillsync approve -C " in teammate("-C", user.folder, "diff", "--format", form).out
