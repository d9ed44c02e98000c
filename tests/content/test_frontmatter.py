import pytest

from skillsync.content.frontmatter import parse_front_matter
from tests.support.skills import skill_md


@pytest.mark.parametrize("bom", [b"", b"\xef\xbb\xbf", b"\n"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_however_it_was_saved_it_reads_the_same(bom, newline):
    text = skill_md(description=">\n  Brews\n  thé.", extra="allowed-tools: Read\n")
    front = parse_front_matter(bom + text.replace(b"---\n", b"--- \n").replace(b"\n", newline))
    assert (front.name, front.description, front.allowed_tools) == ("tea", "Brews thé.", ("Read",))
    assert front.body.strip() == "Boil water."


@pytest.mark.parametrize(
    ("written", "tools"),
    [
        (
            "allowed-tools: Read, Bash(git add:*, x y)  Grep",
            ["Read", "Bash(git add:*, x y)", "Grep"],
        ),
        ("allowed-tools: [Read, Tea Room/brew]", ["Read", "Tea Room/brew"]),
        ("allowed-tools: Read\nallowed_tools: Bash", ["Read", "Bash"]),
        ("allowed-tools: *", ["*"]),
        ("allowed-tools:\n  - Bash: x", ['{"Bash": "x"}']),
        ("hint: a: b\nallowed-tools:\n- Read", ["Read"]),
        ("allowed-tools:", []),
    ],
)
def test_allowed_tools(written, tools):
    assert list(parse_front_matter(skill_md(extra=f"{written}\n")).allowed_tools) == tools


@pytest.mark.parametrize("text", ["Use when: it rains", "*Bold* start", "`code` first", "[a] b"])
def test_a_description_that_yaml_rejects_is_text_with_a_notice(text):
    front = parse_front_matter(skill_md(description=text))
    assert front.description == text
    assert ["not valid YAML" in lint.message for lint in front.lints] == [True]


def test_scalars_stay_text():
    front = parse_front_matter(skill_md("123", "no", "metadata:\n  version: 1.10\n"))
    assert (front.name, front.description, front.lookup("version")) == ("123", "no", "1.10")
