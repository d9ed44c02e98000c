"""What `add` and `validate` say of a skill that installs, held to the programs that read it."""

import pytest
import skills_ref

from skillsync.workspace.compatibility import ADK
from tests.support.oddities import SAMPLES
from tests.support.skills import skill, skills_at, under, write_files


def warnings(result):
    return [line for line in result.err.splitlines() if line.startswith("warning:")]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("folder", SAMPLES)
def test_the_forecast_for_google_adk_is_what_it_does(tmp_path, folder):
    from google.adk.skills import load_skill_from_dir

    sample = SAMPLES[folder]
    try:
        loaded = load_skill_from_dir(write_files(tmp_path / folder, sample.files(folder)))
        seen = "reads" if sample.meant in loaded.frontmatter.description else "misreads"
    except ValueError:
        seen = "drops"
    assert sample.forecast(folder, ADK) == seen


@pytest.mark.parametrize("folder", SAMPLES)
def test_the_strict_check_agrees_with_skills_ref(user, folder):
    place = write_files(user / folder, SAMPLES[folder].files(folder))
    user("validate", "--strict", "--path", folder, code=1 if skills_ref.validate(place) else 0)
    user("validate", "--path", folder)


@pytest.mark.parametrize(
    "header",
    [
        "name: 123\ndescription: true",
        "name: x\ndescription:",
        "name: x\ndescription: '  '",
        "name: x\ndescription:\n  - a",
        "name:\n  a: b\ndescription: a",
        "name:\ndescription: a",
        "name: x\nname: x\ndescription: a",
        "name: x\ndescription: a\ncompatibility:",
        "name: x\ndescription: a\nmetadata:",
        "name: x\ndescription: a\nmetadata: text",
        "name: x\ndescription: a\nmetadata:\n  a: 1\n  a: 2",
        "name: x\ndescription: a\nmetadata:\n  a:\n    - 1",
        "name: x\ndescription: a\nlicense:\n  - MIT",
        "name: x\ndescription: a\nallowed-tools: []",
        "name: x\ndescription: !!str a",
    ],
)
def test_it_agrees_on_types_repeated_keys_and_empty_values(user, header):
    folder = "123" if "123" in header else "x"
    place = write_files(user / folder, {"SKILL.md": f"---\n{header}\n---\nBody.\n"})
    user("validate", "--strict", "--path", folder, code=1 if skills_ref.validate(place) else 0)


def test_one_line_for_each_kind_names_this_projects_agents(user):
    names = [f"kit/skill-{number:02}" for number in range(40)]
    user.write(skills_at(*names, description="Use when: asked.", extra="model: inherit\n"))
    assert warnings(user("add", "./kit", "--all", "--agent", "codex")) == [
        "warning: skill-00, skill-01, skill-02 and 37 more: the front matter is not valid YAML: "
        "quote a value that holds `: `: description; Copilot will drop them"
    ]


def test_what_no_agent_of_the_project_minds_is_not_told(user):
    user.write({"tea/SKILL.md": b"\xef\xbb\xbf" + skill(extra="model: inherit\n")["SKILL.md"]})
    assert warnings(user("add", "./tea", "--agent", "claude-code")) == []
    [line] = warnings(user("add", "tea", "--agent", "codex"))
    assert line.endswith("BOM; Codex will drop it")
    assert warnings(user("install")) == []


def test_namesakes_are_listed_under_their_keys_with_a_warning(user):
    user.write({**under("a/tea", skill()), **under("b/tea", skill(body="Other."))})
    user("add", "./a/tea")
    assert "some agents keep only one" in user("add", "./b/tea", "--name", "tea-b").err
    assert [line.split()[0] for line in user("list").out.splitlines()[:2]] == ["tea", "tea-b"]
    user("remove", "tea-b")
    assert [skill["key"] for skill in user("list", "--json").json["skills"]] == ["tea"]


def test_list_totals_the_descriptions_once_for_all_targets(user):
    user.write(skills_at("kit/tea", "kit/pie", description="x" * 600))
    user("add", "./kit", "--all", "--agent", "all")
    assert "2 skills, with 1,200 characters of descriptions" in user("list").out
    assert user("list", "--json").json["descriptionChars"] == 1200


def test_validate_speaks_once_of_all_the_copies_and_their_readers(user):
    user.write({"tea/SKILL.md": b"\n" + skill()["SKILL.md"]})
    [said] = warnings(user("add", "./tea", "--agent", "claude-code", "codex"))
    assert said.endswith("Copilot will drop it; Claude Code will misread it")
    assert warnings(user("validate")) == [
        said,
        "warning: .agents/skills/tea: a blank line precedes the first `---`",
    ]
