"""What a skill's text is read to need, and how surely."""

import pytest

from skillsync.content.needs import Confidence, find_needs
from tests.support.skills import skill

POSSIBLE, LIKELY, CERTAIN = Confidence


def needs(body="", files=None, **front):
    found = find_needs(skill(files=files, body=body, **front))
    return {need.name: confidence for need, confidence in found.items()}


@pytest.mark.parametrize(
    ("text", "confidence"),
    [
        ("Run a `/pie` session.", LIKELY),
        ("Once done, use /pie.", LIKELY),
        ("1. Run `/kit:pie --fast`", LIKELY),
        ("Run the **`/pie`** skill.", CERTAIN),
        ("**REQUIRED SUB-SKILL:** Use kit:pie", CERTAIN),
        ("You MUST run the `pie`\r\nskill first.", CERTAIN),
        ("Invoke the skill `pie`.", CERTAIN),
        ('Call the Skill tool with "pie".', CERTAIN),
        ("Use the Skill tool with pie.", CERTAIN),
        ('Call `Skill(skill="kit:pie")`.', CERTAIN),
        ("If it is vague, such as a bare word, use the `pie` skill.", CERTAIN),
        ("Then `/pie` takes over.", POSSIBLE),
        ("Invoke the pie skill.", POSSIBLE),
        ("Run `$pie`.", POSSIBLE),
        ("Use kit:pie here.", POSSIBLE),
        ("Use the `pie` agent.", POSSIBLE),
    ],
)
def test_a_call(text, confidence):
    assert needs(text) == {"pie": confidence}


@pytest.mark.parametrize(
    "text",
    ["Use the `pie` and `jam` skills.", 'Call the Skill tool twice, for "pie" and "jam".'],
)
def test_a_list_of_calls(text):
    assert needs(text) == {"pie": CERTAIN, "jam": CERTAIN}


@pytest.mark.parametrize(
    "text",
    [
        "See the `pie` skill.",
        "For baking, use the `pie` skill.",
        "Use the `pie` skill instead.",
        "Do not use the `pie` skill.",
        "Use the `pie` skill if it is available.",
        "## Related skills\n- [pie](../pie/SKILL.md)\n### More\nRun `/pie`.",
        "```sh\nrun /pie\n```",
        "Read /etc/hosts, https://example.com/pie and/or a/pie.",
        "Then cd ../build and git worktree add ../feature.",
        "Get projects/.../endpoints/1.",
        "Use this skill to brew.",
        "If missing, run: `npx skills add acme/kit`, or use `gh skill install`.",
        "Run **`my-cli skill list`**, then call `acme agents start`.",
        "Link like `[pie](../pie)`, or [away](https://example.com/a/b).",
        "Use ${CLAUDE_PLUGIN_ROOT:-.} or ${CLAUDE_SKILL_DIR}.",
        "In plugin.json, write `${CLAUDE_PLUGIN_ROOT}/a`.",
    ],
)
def test_no_need(text):
    assert needs(text) == {}


@pytest.mark.parametrize("text", ["Run `/compact`.", "Use /tmp.", "Now npm run test:end-to-end."])
def test_only_its_source_can_make_these_a_need(text):
    assert set(needs(text).values()) == {POSSIBLE}


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("SKILL.md", "[a](../../references/a.md#top)", ("../../references/a.md", CERTAIN)),
        ("SKILL.md", "![a](<../my pictures/a.png>)", ("../my pictures/a.png", CERTAIN)),
        ("SKILL.md", "[a]: ./../pie 'Pie'", ("../pie", CERTAIN)),
        ("SKILL.md", "## Related\n## Steps\n[a](../pie/)", ("../pie", CERTAIN)),
        ("SKILL.md", "Read `../shared/a.md`.", ("../shared/a.md", LIKELY)),
        ("SKILL.md", "Read `references/a.md`.", ("../../references/a.md", POSSIBLE)),
        ("SKILL.md", "```\nsh ../../bin/a\n```", ("../../bin/a", POSSIBLE)),
        ("references/b.md", "[a](../../pie/SKILL.md)", ("../pie/SKILL.md", LIKELY)),
        ("SKILL.md", r"Read `..\..\references\a.md`.", ("../../references/a.md", LIKELY)),
        ("SKILL.md", r"[a](..\pie\SKILL.md)", ("../pie/SKILL.md", CERTAIN)),
        ("b.ps1", r'. "$PSScriptRoot\..\lib\a.ps1"', ("../lib/a.ps1", POSSIBLE)),
        ("b.py", r'print("Wait...\ndone.txt")', None),
        ("references/b.md", "Run the `pie` skill.", ("pie", POSSIBLE)),
        ("scripts/b.sh", '. "$(dirname "$0")/../../lib.sh"', ("../lib.sh", POSSIBLE)),
        ("SKILL.md", "```\n${CLAUDE_PLUGIN_ROOT}/a\n```", ("CLAUDE_PLUGIN_ROOT", CERTAIN)),
        ("SKILL.md", "Send ${user_config.token}.", ("user_config.token", CERTAIN)),
        ("scripts/b.sh", 'cd "$CLAUDE_PLUGIN_DATA"', ("CLAUDE_PLUGIN_DATA", CERTAIN)),
        ("references/b.md", "[home](../SKILL.md) [a](../assets/a.png)", None),
        ("scripts/b.sh", "PLUGIN_ROOT=.; ls ${PLUGIN_ROOT}", None),
        ("README.md", "[a](../pie/SKILL.md)", None),
        ("a.bin", "\0../pie/SKILL.md", None),
    ],
)
def test_paths_and_variables(path, text, found):
    actual = needs(text) if path == "SKILL.md" else needs(files={path: text.encode()})
    assert actual == dict([found] if found else [])


def test_neither_a_description_nor_a_carried_skill_is_a_need():
    files = {"steps/jam/SKILL.md": b""}
    assert needs("Use the `jam` skill.", files, description="Else use the `pie` skill.") == {}


def test_a_page_of_its_own_that_it_calls_a_skill_is_doubtful():
    body = "Run the `pie` skill, in [pie](steps/a.md). Run the `jam` skill, in [jam](gone.md)."
    assert needs(body, {"steps/a.md": b""}) == {"pie": POSSIBLE, "jam": CERTAIN}


def test_the_surest_needs_are_kept():
    found = needs(" ".join(f"/a{number}" for number in range(300)) + ". Use the `pie` skill.")
    assert (len(found), found["pie"]) == (200, CERTAIN)
