import pytest

from skillsync.content.frontmatter import parse_front_matter
from skillsync.errors import ContentError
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
        ("allowed-tools: null", []),
        ("allowed-tools:\n  - Read, Grep\n  - Glob Write", ["Read", "Grep", "Glob", "Write"]),
        ("allowed-tools: a[b Write c]", ["a[b", "Write", "c]"]),
        ("allowed-tools: Bash((a) Write b)", ["Bash((a)", "Write", "b)"]),
        ("allowed-tools: Read # Bash", ["Read"]),
        ("hint: a: b\nallowed-tools: Read # Bash", ["Read", "#", "Bash"]),
        ("hint: a: b\x01\nallowed-tools: Read # Bash", ["Read", "#", "Bash"]),
        ("hint: a: b\nallowed-tools: [Read] # Bash", ["Read"]),
        ("allowed-tools: \"Read\", 'Bash(git add:*)'", ["Read", "Bash(git add:*)"]),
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


def fault(text):
    """Why the front matter is refused, or gets no new pin."""
    try:
        error = parse_front_matter(text.encode()).new_pin_error
    except ContentError as refusal:
        error = refusal
    return error and error.message


@pytest.mark.parametrize(
    ("written", "line", "cause"),
    [
        ('description: a\nallowed-tools: "Read", "Grep"', 4, "nor a list"),
        ("description: a\nallowed-tools: 'Bash(git:*)' Read", 4, "nor a list"),
        ('description: a\nallowed-tools:\n  - "Read",\n  - "Grep"', 5, "nor a list"),
        ("description: a\nallowed-tools:\n  - Bash(git: *)", 5, "holds a colon"),
        ("description: a\nallowed-tools:\n  * Read", 5, "starts with a character"),
        ("description: a\nallowed-tools:Read", 4, "no space after its colon"),
        ("description:\n  Use when: it rains", 3, "takes its colon for that of a key"),
        ("description: Brews tea.\n  Use when: it rains", 4, "holds a colon"),
        ("description: Use when: it rains\n  or snows", 3, "holds a colon"),
        ("description: 'It's tea'", 3, "outside its quotes"),
        ('description: "In C:\\docs"', 3, "escape"),
        ("description: Brews\ntea", 4, "not indented"),
        ('description: "Brews\ntea"', 4, "not indented"),
    ],
)
def test_a_recorded_value_that_claude_code_cannot_read_is_refused(written, line, cause):
    message = fault(f"---\nname: tea\n{written}\n---\n")
    assert f"line {line}" in message and cause in message


@pytest.mark.parametrize(
    ("written", "description", "lost_at"),
    [
        ("description: Use  when:  it rains", "Use  when:  it rains", None),
        ("description: Posts to #dev\nhint: a: b", "Posts to #dev", None),
        ('description: "Brews" # tea\nhint: a: b', "Brews", None),
        ("description: >\n  Brews\x1b", "> Brews\x1b", None),
        ('description: Brews\nallowed-tools:\n\t- "Read"', "Brews", None),
        ("description: Brews\nmetadata:\n  note: a: b", "Brews", "line 5"),
        ("description: >\n  Brews\nhint: [a] [b]", "Brews", "line 5"),
    ],
)
def test_a_mistake_elsewhere_can_change_or_lose_the_description(written, description, lost_at):
    front = parse_front_matter(f"---\nname: tea\n{written}\n---\n".encode())
    lost = [lint.subject for lint in front.lints if "too far" in lint.message]
    assert (front.description, front.new_pin_error) == (description, None)
    assert lost == ([lost_at] if lost_at else [])


@pytest.mark.parametrize(
    ("above", "cause"),
    [
        ("<!-- generated -->\n", "line 1 is `<!-- generated -->`, above the `---` on line 2"),
        ("\r\n# Tea\r\n\r\n", "line 2 is `# Tea`, above the `---` on line 4"),
        ("<!--\nMIT\n-->\n", "line 1 is `<!--`, above the `---` on line 4"),
        ("```yaml\n", "line 1 is ````yaml`, above the `---` on line 2"),
        ("-", "line 1 is `----`"),
        ("\u200b", "line 1 is `\u200b---`"),
        ("\xa0\n", "line 1 is `\\xa0`, above the `---` on line 2"),
    ],
)
def test_the_line_above_the_front_matter_is_named(above, cause):
    assert fault(above + skill_md().decode()).endswith(cause)


def test_so_is_one_that_is_never_closed():
    assert "the `---` on line 1 is never closed" in fault("---\nname: tea\n# Tea\n")


def test_dashes_end_it_for_claude_code_wherever_they_are():
    [lint] = parse_front_matter(skill_md(extra="# --- tools\nallowed-tools: Read\n")).lints
    assert "holds `---`" in lint.message
