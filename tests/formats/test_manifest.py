import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync.errors import UsageError
from skillsync.formats.manifest import parse_manifest
from skillsync.formats.manifest_edit import remove_entries, set_entries, set_fields, set_registry
from skillsync.sources.registry.tables import Registry

TEXT = """\
targets = [
  ".skills",  # [skills]
]

[skills]  # ours
# about b
b = "latest"  # stays
d = { path = "d" }

# about e
[skills.e]
id = '''
[skills.x]'''

# about f
[skills.f]
revision = 3
"""


def test_add_is_one_line_in_sorted_position():
    assert set_entries(TEXT, "skills", {"a": "1"}) == TEXT.replace(
        "# about b", 'a = "1"\n# about b'
    )
    assert set_entries(TEXT, "skills", {"C": "1"}) == TEXT.replace("d = {", 'C = "1"\nd = {')
    added = '"d" }\n"z.é" = { path = "a\\"b" }\n'
    assert set_entries(TEXT, "skills", {"z.é": {"path": 'a"b'}}) == TEXT.replace('"d" }\n', added)


def test_a_changed_value_keeps_its_comment():
    assert set_entries(TEXT, "skills", {"b": "#2"}) == TEXT.replace('"latest"', '"#2"')


def test_removing_a_table_keeps_the_next_ones_comment():
    assert remove_entries(TEXT, ["e"]) == re.sub(r"(?s)\[skills.e\].*'''\n", "", TEXT)


def test_a_registry_goes_above_the_skills():
    text = set_registry("# skills\n[skills]\n", "default", Registry("vertex", "p", "us-east5"))
    assert (
        text == '[registries.default]\nproject = "p"\nlocation = "us-east5"\n\n# skills\n[skills]\n'
    )


@pytest.mark.parametrize(
    "text", ["", "# hi", 'skills.b = "1"', '[skills.b]\nid = "c"', "[ 'skills' ]\nb.id = 'c'\n"]
)
def test_any_layout_can_be_added_to(text):
    before = parse_manifest(text).skills.keys()
    assert parse_manifest(set_entries(text, "skills", {"a": "1"})).skills.keys() == {*before, "a"}


def test_one_inline_table_is_refused_with_advice():
    with pytest.raises(UsageError, match=r"write it as a \[skills\] table"):
        set_entries('skills = { a = "1" }', "skills", {"b": "1"})


@given(
    values=st.dictionaries(
        st.text(min_size=1).filter(lambda name: name not in "bdef"),
        st.text() | st.dictionaries(st.sampled_from(["id", "path"]), st.text(), min_size=1),
        max_size=4,
    ),
    bom=st.sampled_from(["", "\ufeff"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    ending=st.booleans(),
)
def test_adding_then_removing_restores_every_byte(values, bom, newline, ending):
    text = bom + (TEXT if ending else TEXT.rstrip()).replace("\n", newline)
    added = set_entries(text, "skills", values)
    expected = {**tomllib.loads(TEXT)["skills"], **values}
    assert tomllib.loads(added.removeprefix(bom))["skills"] == expected
    assert added.count(newline) == text.count(newline) + len(values) == added.count("\n")
    assert remove_entries(added, values) == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a = {git='a/b'} # }", 'a = {git=\'a/b\', exclude = ["x", "y"]} # }'),
        ("a = { exclude = [], git = 'a/b' }", 'a = { exclude = ["x", "y"], git = \'a/b\' }'),
        ("a = { exclude = [ 'x' ] }", "a = { exclude = [ 'x', \"y\" ] }"),
        ("a = { git = 'exclude = []' }", 'a = { git = \'exclude = []\', exclude = ["x", "y"] }'),
        ("a.git = 'a/b'\nb.git = ''", "a.git = 'a/b'\na.exclude = [\"x\", \"y\"]\nb.git = ''"),
        (
            "[collections.a]\nexclude = [\n  'x',  # not 'z'\n]\n# end",
            "[collections.a]\nexclude = [\n  'x',  # not 'z'\n  \"y\",\n]\n# end",
        ),
        (
            "a.exclude = [\r\n\t'w', # old\r\n\t'x' # why\r\n]",
            "a.exclude = [\r\n\t'x', # why\r\n\t\"y\",\r\n]",
        ),
        ("a.exclude = [\n # none yet\n]", 'a.exclude = [\n # none yet\n "x",\n "y",\n]'),
        ("a.exclude = ['v', 'x', 'y', 'w'] # why", "a.exclude = ['x', 'y'] # why"),
        ("a = {\n git = 'a/b', # up\n}", 'a = { exclude = ["x", "y"],\n git = \'a/b\', # up\n}'),
        (
            "[collections.a]\nexclude = ['''x'y'''] # why",
            '[collections.a]\nexclude = ["x", "y"] # why',
        ),
    ],
)
def test_a_field_is_changed_in_place(before, after):
    edited = set_fields(f"[collections]\n{before}", "collections", {"a": {"exclude": ["x", "y"]}})
    assert edited == f"[collections]\n{after}"


def test_spellings_that_mean_the_same():
    forms = ['a = "45"', "a = 45", "a = { revision = 45 }", "[skills.a]\nrevision = '45'\nid = 'a'"]
    assert len({parse_manifest(f"[skills]\n{form}").skills["a"] for form in forms}) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("target = []", "did you mean `targets`?"),
        ("[signatures]", "too old"),
        ("[skills]\na = { git = 'a/b', mirror = 'c/d' }", "too old"),
        ("[skills]\na = { git = 'a/b', version = '1', ref = 'v1' }", "cannot be used together"),
        ("[skills]\na = { git = 'a/b', version = 'main' }", "is not a range"),
        ("[skills]\na = { git = 'a/b', version = 1.2 }", "must be a string"),
        ("[skills]\na = { version = '^1' }", "does not apply to a registry source"),
        ("[skills]\na = { collection = 'b' }", "there is no collection `b`"),
        ("[skills]\na = { collection = 'b', git = 'a/b' }", "does not apply to a member"),
        ("[collections]\na = 'a/b'", "must be a table"),
        ("[collections]\na = { include = ['*'] }", "has no source"),
        ("[collections]\na = { git = 'a/b', include = 'a' }", "must be a list of strings"),
        ("[collections]\na = { git = 'a/b', include = [] }", "`include` is empty"),
        ("[collections]\na = { git = 'a/b', excludes = [] }", "did you mean `exclude`?"),
        ("[collections]\na = { git = 'a/b', plugin = '' }", "`plugin` is empty"),
        ("[collections]\na = { registry = 'default', ref = 'a' }", "does not apply to a registry"),
        ("targets = '.skills'", "must be a list of strings"),
        ("[skills]\ntargets = ['a']", "put `targets` above every [table]"),
        ("[skills]\na = { revison = '1' }", "did you mean `revision`?"),
        ("[skills]\na = { git = 'a/b', revision = '1' }", "does not apply to a git source"),
        ("[skills]\na = { registry = 'defualt' }", "did you mean `default`?"),
        ("[skills]\na = 1.10", "must be a string"),
        ("[skills]\na = '..'", "is not a revision"),
        ("[skills]\na = 'acme/skills'", 'write { git = "..." }'),
        ("[skills]\ncloud.google.com-gke = 'latest'", "quote a name that holds a dot"),
        ("[skills]\ncloud.gke = 'latest'", "quote a name that holds a dot"),
        ("[skills]\na = 1\nA = 1", "one folder on macOS and Windows"),
        ("[skills]\n'../a' = 1", "cannot be a skill's folder name"),
        ("[skills]\na = { path = '/etc' }", "relative to the manifest"),
        ("[registries.default]\nendpoint = 'https://x'", "unknown key `endpoint`"),
        ("[registries.default]\nlocation = 'evil.example/x'", "is not a location"),
        ("[skills]\na = “latest”", "not valid TOML: Invalid value (at line 2"),
        ("[skills]\n<<<<<<< HEAD\n", "merge conflict markers (line 2)"),
        ("[skills]".encode("utf-16"), "is not UTF-8"),
        pytest.param("#" * (1 << 20) + "\n", "larger than 1 MiB", id="large"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_manifest_names_its_fault(user, text, message):
    user.write({"skills.toml": text})
    assert message in user.fails(2, "install")
