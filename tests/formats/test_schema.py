"""The JSON Schema for editors says what the manifest's parser does."""

import json
import re
import tomllib
from itertools import combinations

import pytest
from jsonschema import Draft7Validator

from skillsync.errors import UsageError, attempt
from skillsync.formats.manifest import parse_manifest
from tests.support.skills import ROOT
from tests.test_docs import PAGES, blocks

SCHEMA = json.loads((ROOT / "skillsync/skills.schema.json").read_text("utf-8"))
DEFINITIONS = SCHEMA["definitions"]
VALIDATOR = Draft7Validator(SCHEMA)
KIT = 'collections.kit = { git = "acme/kit" }\n'

# Each table's schema, and a manifest with a place for that table's keys.
TABLES = {
    "top": (SCHEMA, "%s"),
    "skill": (DEFINITIONS["skill"], KIT + "[skills.tea]\n%s"),
    "collection": (DEFINITIONS["collection"], "[collections.kit]\n%s"),
    "registry": (DEFINITIONS["registry"], "[registries.eu]\n%s"),
    "policy": (SCHEMA["properties"]["policy"], "[policy]\n%s"),
    "denial": (DEFINITIONS["denial"], "[[policy.deny]]\n%s"),
}
VALUES = tomllib.loads(f"""
    git = "acme/kit"
    path = "tea"
    ref = "main"
    version = "^1"
    url = "https://example.com"
    registry = "default"
    id = "tea"
    revision = "latest"
    collection = "kit"
    plugin = "drinks"
    lock = "skills.lock"
    patch = "tea.patch"
    keep = [".env"]
    targets = ["skills"]
    include = ["a*"]
    exclude = ["b*"]
    hold = true
    enabled = false
    editable = true
    service = "vertex"
    project = "acme-ai"
    location = "us-central1"
    allow-sources = ["github.com/acme/*"]
    allow-licenses = ["MIT"]
    min-age = "7 days"
    require-approval = true
    content = "sha256:{"0" * 64}"
    source = "github.com/acme/kit"
    reason = "Old."
    deny = []
    except = {{}}
    skills = {{}}
    collections = {{}}
    registries = {{}}
    policy = {{}}
""")


def verdicts(text):
    """Whether the parser takes a manifest, and whether the schema does."""
    is_parsed = not isinstance(attempt(lambda: parse_manifest(text)), UsageError)
    return is_parsed, VALIDATOR.is_valid(tomllib.loads(text))


def words_offered(text):
    """The words that the parser lists when it meets one that it does not know."""
    with pytest.raises(UsageError) as raised:
        parse_manifest(text)
    listed = re.search(r"(?:the (?:keys|rules) are|^use) ([^(;]+)", raised.value.hint)
    return set(re.split(", | or ", listed[1].strip()))


def test_it_is_a_valid_schema():
    Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("table", TABLES)
def test_it_describes_exactly_the_parsers_keys(table):
    schema, manifest = TABLES[table]
    assert schema["properties"].keys() == words_offered(manifest % "zzz = 1")
    assert all(key["description"] for key in schema["properties"].values())
    assert verdicts(manifest % "zzz = 1") == (False, False)


def test_it_has_exactly_the_parsers_choices():
    rules = TABLES["policy"][0]["properties"]["except"]["additionalProperties"]["items"]
    assert set(rules["enum"]) == words_offered('policy.except.tea = ["zzz"]')
    services = DEFINITIONS["registry"]["properties"]["service"]
    assert set(services["enum"]) == words_offered('registries.eu.service = "zzz"')


@pytest.mark.parametrize("table", TABLES)
def test_they_agree_on_which_keys_go_together_and_on_their_types(table):
    """Every pair of keys is tried, and every third key with a pair that is valid."""
    schema, manifest = TABLES[table]

    def agreed_verdict(keys, last=""):
        lines = [f"{key} = {json.dumps(VALUES[key])}" for key in keys]
        text = manifest % "\n".join([*lines, last])
        is_parsed, is_valid = verdicts(text)
        assert is_parsed == is_valid, text
        return is_parsed

    keys, triples, partners = schema["properties"].keys(), set(), {}
    for alone in [[], *combinations(keys, 1)]:
        agreed_verdict(alone)
    for pair in filter(agreed_verdict, combinations(keys, 2)):
        triples.update(frozenset([*pair, third]) for third in keys - pair)
        partners |= {pair[0]: pair[1], pair[1]: pair[0]}
    for triple in triples:
        agreed_verdict(triple)
    for key in keys:
        for wrong in ("1.5", "[1]", '"true"' if isinstance(VALUES[key], bool) else "true"):
            assert not agreed_verdict([partners[key]], f"{key} = {wrong}")


@pytest.mark.parametrize(
    "text",
    [
        'skills = { a = "latest", b = 4500503402626678784, "c.d" = {}, "茶" = { id = 7 } }',
        'skills.tea = { git = "acme/kit", version = 2, editable = false, targets = [] }',
        'skills.tea = { path = "tea", editable = true, keep = [] }',
        "registries.default = { project = 100730466239 }",
    ],
)
def test_short_forms_pass_both(text):
    assert verdicts(text) == (True, True)


@pytest.mark.parametrize(
    "text",
    [
        "targets = []",
        'targets = ".skills"',
        '[skills]\ntargets = [".skills"]',
        'skills.tea = "acme/kit"',
        "skills.tea = true",
        'skills.a.b = "latest"',
        'skills.".hidden" = "latest"',
        'skills."a/b" = "latest"',
        'skills.tea = { url = "example.com/tea.zip" }',
        'skills.tea = { path = "tea", patch = "" }',
        'skills.tea = { path = "tea", keep = ["*.env"] }',
        'collections.kit = "acme/kit"',
        'collections.kit = { git = "acme/kit", include = [] }',
        'collections.kit = { path = "kit", editable = true }',
        "policy.min-age = 7",
        'policy.min-age = "7"',
        'policy.min-age = "1 month"',
        'policy.except.tea = ["deny"]',
        'policy.deny = ["tea"]',
        'policy.deny = [{ content = "sha256:abc" }]',
    ],
)
def test_a_typical_mistake_fails_both(text):
    assert verdicts(text) == (False, False)


def test_every_manifest_in_the_docs_passes():
    texts = [file.read_text("utf-8") for file in ROOT.glob("examples/**/skills.toml")]
    for page in PAGES:
        for text in blocks(page, "toml"):
            if verdicts(text)[0]:  # the others are locks, approvals and the like
                texts.append(text)
    assert len(texts) >= 10
    for text in texts:
        VALIDATOR.validate(tomllib.loads(text))
