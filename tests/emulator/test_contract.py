"""Google's own SDK and schemas agree with the emulator."""

import base64
import json
from datetime import datetime

import agentplatform
import pytest
import requests
from google.oauth2.credentials import Credentials
from googleapiclient.discovery_cache import get_static_doc

from skillsync.content.archive import read_zip
from tests.support.skills import skill, under, write_files, zipped

PARENT = "projects/acme-ai/locations/us-central1"
TYPES = {"string": str, "array": list, "object": dict}


@pytest.fixture(autouse=True)
def tea(registry):
    registry.publish("tea", 1, skill(body="old"))
    registry.publish("tea", 2, skill())
    registry.publish("pie", 1, zipped(skill("pie", description="Bakes pies.")))


@pytest.mark.filterwarnings("ignore")
def test_googles_sdk_reads_all_five_routes(registry):
    client = agentplatform.Client(
        project="acme-ai",
        location="us-central1",
        credentials=Credentials(token="x"),
        http_options={"base_url": f"http://{registry.host}"},
    )
    skills, name = client.skills, f"{PARENT}/skills/tea"

    def body(found):
        return read_zip(base64.b64decode(found.zipped_filesystem)).files[0].data

    assert body(skills.get(name=name)) == skill()["SKILL.md"]
    assert [x.display_name for x in skills.list(config={"page_size": 1})] == ["pie", "tea"]
    [hit] = skills.retrieve(query="baking", config={"top_k": 5}).retrieved_skills
    assert hit.skill_name.endswith("/skills/pie")
    first, _ = skills.revisions.list(name=name).skill_revisions
    assert body(skills.revisions.get(name=first.name).skill) == skill(body="old")["SKILL.md"]


def assert_fits(value, schema, schemas):
    schema = schemas.get(schema.get("$ref"), schema)
    assert isinstance(value, TYPES[schema["type"]])
    assert value in schema.get("enum", [value])
    formats = {"google-datetime": datetime.fromisoformat, "byte": base64.b64decode, "int64": int}
    formats.get(schema.get("format"), str)(value)
    for item in value if isinstance(value, list) else ():
        assert_fits(item, schema["items"], schemas)
    for key in value if isinstance(value, dict) else ():
        assert_fits(value[key], schema["properties"][key], schemas)


@pytest.mark.parametrize(
    ("api", "version", "verb", "query"),
    [
        ("aiplatform", "v1beta1", "retrieve", "query"),
        ("agentregistry", "v1", "search", "searchString"),
    ],
)
def test_every_body_fits_the_discovery_schemas(registry, api, version, verb, query):
    document = json.loads(get_static_doc(api, version))
    skills = document["resources"]["projects"]["resources"]["locations"]["resources"]["skills"]
    revisions = skills["resources"]["revisions"]
    for resource, method, path in [
        (skills, "get", "/tea"),
        (skills, "list", "?pageSize=1"),
        (skills, verb, f":{verb}?{query}=tea"),
        (revisions, "list", "/tea/revisions?pageSize=1"),
        (revisions, "get", "/tea/revisions/1"),
    ]:
        reply = requests.get(f"http://{registry.host}/{version}/{PARENT}/skills{path}")
        assert reply.status_code == 200 and reply.json()
        assert_fits(reply.json(), resource["methods"][method]["response"], document["schemas"])


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("POST", "", 405),
        ("DELETE", "/tea", 405),
        ("GET", "/..%2Fregistry%2Ftea", 404),
        ("GET", "/tea/revisions/..%2F1", 404),
        ("GET", "/%00", 404),
        ("GET", "?pageToken=x", 400),
        ("GET", ":retrieve?query=a&topK=101", 400),
    ],
)
def test_errors_have_googles_shape(registry, method, path, status):
    reply = requests.request(method, f"http://{registry.host}/v1beta1/{PARENT}/skills{path}")
    assert reply.status_code == reply.json()["error"]["code"] == status


def test_a_plain_folder_is_one_revision_that_changes_with_its_content(user, registry):
    write_files(registry.folder, {**under("flat", skill("flat")), "zip.zip": zipped(skill("zip"))})
    user("add", "flat", "zip")
    first = user.lock["flat"]["revision"]
    write_files(registry.folder, under("flat", skill("flat", body="edited")))
    user("update")
    assert len(first) == 19 and user.lock["flat"]["revision"] != first


def test_revisions_are_in_natural_order(user, registry):
    registry.publish("tea", 10, skill(body="ten"))
    assert user("info", "tea").out.endswith(
        "Revisions, newest first:\n"
        "  10  2026-01-10T00:00:00Z  ACTIVE\n"
        "  2   2026-01-02T00:00:00Z  ACTIVE\n"
        "  1   2026-01-01T00:00:00Z  ACTIVE\n"
    )


def test_agent_registry_searches_by_post_as_by_get(registry):
    url = f"http://{registry.host}/v1/{PARENT}/skills:search"
    found = requests.get(url, {"searchString": "baking"}).json()
    assert len(found["skills"]) == 1
    for key in ("searchString", "search_string"):
        assert requests.post(url, json={key: "baking", "pageSize": 5}).json() == found
    assert [requests.post(url, body).status_code for body in (b"[]", b"{")] == [400, 400]
    assert requests.put(url).status_code == 405
