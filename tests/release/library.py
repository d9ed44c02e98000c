"""Describes the library's public names, and calls them. As a script, it prints both as JSON.

A release's own Python runs this file, so it imports only skillsync and the standard library.
"""

import dataclasses
import inspect
import json
import sys
from datetime import datetime
from hashlib import sha256
from pathlib import Path

import skillsync

_PROTOCOLS = {"__call__", "__contains__", "__enter__", "__exit__", "__iter__", "__len__"}
_BROKEN = (
    *("not-a-zip", "climbs-out", "absolute", "case-clash", "colon", "no-skill", "two-skills"),
    *("no-front-matter", "latin-1"),
)


def describe():
    """The public names, with each signature under the dotted name of its callable."""
    classes, signatures = {}, {}
    for name in skillsync.__all__:
        value = getattr(skillsync, name)
        if callable(value):
            signatures[name] = _parameters(value)
        if inspect.isclass(value):
            classes[name] = _describe_class(value)
            for member in classes[name]["members"]:
                if inspect.isroutine(method := getattr(value, member)):
                    signatures[f"{name}.{member}"] = _parameters(method)
    return {"names": sorted(skillsync.__all__), "classes": classes, "signatures": signatures}


def _describe_class(cls):
    members = [name for name in dir(cls) if not name.startswith("_") or name in _PROTOCOLS]
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return {
        "bases": _public_classes(cls)[1:],
        "fields": [field.name for field in fields if not field.name.startswith("_")],
        "members": [name for name in members if name not in dir(Exception)],
        "exit_code": getattr(cls, "exit_code", None),
    }


def _public_classes(cls):
    names = (base.__name__ for base in cls.__mro__)
    return [name for name in names if name in (*skillsync.__all__, "Exception")]


def _parameters(function):
    """How each parameter is passed, and its default if it has one."""
    parameters = {}
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name.startswith("_") or parameter.name == "self":
            continue
        facts = {}
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            facts["position"] = place
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            facts["keyword"] = True
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            facts["default"] = parameter.kind.description
        elif parameter.default is not parameter.empty:
            facts["default"] = repr(parameter.default)
        parameters[parameter.name] = facts
    return parameters


def call():
    """What each call returns or raises, in an empty folder with the library's registry served."""
    outcomes = {}
    for service in ("vertex", "agent-registry"):
        config = skillsync.SkillRegistryConfig.from_env(service=service)
        with skillsync.SkillRegistryClient(config) as client:
            for label, function in _registry_calls(client).items():
                outcomes[f"{service}: {label}"] = _outcome(function)
    with skillsync.SkillRegistryClient(skillsync.SkillRegistryConfig.from_env()) as client:
        for label, function in _other_calls(client).items():
            outcomes[label] = _outcome(function)
        for name in _BROKEN:
            outcomes[f"fetch {name}"] = _outcome(client.fetch_skill, name)
    return outcomes


def call_in_project():
    """What the library serves from the lock of the project in the current folder."""
    served = {}
    for skill in skillsync.load_locked_skills():
        digests = {path: sha256(skill.read_file(path)).hexdigest() for path in skill.files()}
        served[skill.name] = {"id": skill.id, "revision": skill.revision, "files": digests}
    return served


def _registry_calls(client):
    return {
        "get": lambda: client.get_skill("tea"),
        "list": lambda: [info.name for info in client.list_skills()],
        "search": lambda: client.search_skills("green tea", top_k=1),
        "revisions": lambda: client.list_revisions("tea"),
        "fetch": lambda: client.fetch_skill("tea"),
        "fetch a revision": lambda: client.fetch_skill("tea", revision="1"),
        "fetch a resource": lambda: client.fetch_skill("projects/p/locations/eu/skills/pie").path,
        "get an absent skill": lambda: client.get_skill("absent"),
        "fetch an absent skill": lambda: client.fetch_skill("absent"),
        "fetch an absent revision": lambda: client.fetch_skill("tea", "9"),
        "fetch a bad name": lambda: client.fetch_skill("../tea"),
        "search for too many": lambda: client.search_skills("tea", 101),
    }


def _other_calls(client):
    def load(skill_filter):
        return skillsync.load_skill_index_from_registry(client, skill_filter)

    def select(query, **options):
        return [match.skill.name for match in merged.select(query, **options)]

    by_names = skillsync.RegistrySkillFilter.by_names
    by_query = skillsync.RegistrySkillFilter.by_query
    old = client.fetch_skill("tea", "1")
    for name, text in {"tea": old.read_file("SKILL.md"), "bad": b"text"}.items():
        Path(".skills", name).mkdir(parents=True)
        Path(".skills", name, "SKILL.md").write_bytes(text)
    local = skillsync.load_skill_index()
    merged = skillsync.merge_skill_indexes(local, load(by_names(["tea", "pie"])))
    tool = skillsync.SkillSearchTool(client)
    error = skillsync.UsageError("message", hint="hint", details=["detail"], code="code")
    return {
        "files": lambda: client.fetch_skill("tea").files(),
        "read a file": lambda: client.fetch_skill("tea").read_file("scripts/run.sh").decode(),
        "read an absent file": lambda: old.read_file("../x"),
        "load by names": lambda: [skill.id for skill in load(by_names(["tea", "pie"], "1"))],
        "load by query": lambda: [skill.id for skill in load(by_query("pie"))],
        "load a broken hit": lambda: [x.path for x in load(by_query("colon")).broken],
        "load absent and broken": lambda: load(by_names(["absent", "colon"])),
        "load no names": lambda: by_names([]),
        "load an absent folder": lambda: skillsync.load_skill_index("absent"),
        "load an absent lock": lambda: skillsync.load_locked_skills(),
        "local broken": lambda: [Path(x.path).parent.name for x in local.broken],
        "merged": lambda: [(skill.id, skill.revision) for skill in merged],
        "lookups": lambda: [len(merged), "tea" in merged, "jam" in merged, merged.get("jam")],
        "select": lambda: select("bake a pie"),
        "select by tag": lambda: select("tea pie", include_tags=["hot"]),
        "select by tools": lambda: select("tea pie", available_tools=[]),
        "select nothing": lambda: select(" "),
        "prompt block": lambda: merged.select("tea")[0].prompt_block(),
        "prompt block too small": lambda: old.prompt_block(5),
        "tool": lambda: [tool.name, tool.read_only, tool.concurrency_safe, tool(query="pie")],
        "tool schema": lambda: _without_descriptions(tool.parameters_schema),
        "parts of an error": lambda: [error.message, error.hint, error.details, error.code],
        "config with no project": lambda: skillsync.SkillRegistryConfig("", "eu"),
        "config with a bad service": lambda: skillsync.SkillRegistryConfig("p", "eu", service="x"),
        "config with a bad timeout": lambda: skillsync.SkillRegistryConfig("p", "eu", timeout=-1),
    }


def _without_descriptions(schema):
    if not isinstance(schema, dict):
        return schema
    return {key: _without_descriptions(x) for key, x in schema.items() if key != "description"}


def _outcome(function, *args):
    try:
        return {"returns": json.loads(json.dumps(function(*args), default=_plain))}
    except skillsync.SkillsyncError as error:
        return {
            # A mapping, so that a subclass only adds a key.
            "raises": dict.fromkeys(_public_classes(type(error))[:-1], True),
            "code": error.code,
            "exit_code": error.exit_code,
        }


def _plain(value):
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value))
        return {name: getattr(value, name) for name in names if not name.startswith("_")}
    if isinstance(value, datetime):
        return value.isoformat()
    return dict(value)


if __name__ == "__main__":
    in_project = sys.argv[1:] == ["project"]
    print(json.dumps(call_in_project() if in_project else {"api": describe(), "calls": call()}))
