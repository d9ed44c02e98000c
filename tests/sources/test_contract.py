"""What every kind of source owes the rest of skillsync. A new kind adds one publisher here."""

import shutil
from contextlib import closing

import pytest

from skillsync.errors import ContentError, NotFoundError, SkillsyncError, SourceError, UsageError
from skillsync.formats.entry import LockEntry, find_contradictions
from skillsync.formats.lockfile import LockFile, parse_lock, render_lock
from skillsync.formats.manifest import parse_manifest
from skillsync.formats.manifest_edit import set_entries, set_registry
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources import kinds
from skillsync.sources.client import Argument
from skillsync.sources.git.spec import git_source
from skillsync.sources.kinds import (
    KINDS,
    kind_of,
    parse_argument,
    parse_collection_source,
    parse_source,
)
from skillsync.sources.path.spec import path_source
from skillsync.sources.pool import Sources
from skillsync.sources.registry.spec import RegistrySource
from skillsync.sources.registry.tables import NO_FLAGS, Registries, Registry
from skillsync.sources.source import Guard, Pin, Request, Version
from skillsync.sources.web.spec import IndexedSkill, web_archive
from tests.support.skills import Script, posix_only, skill, tarred, under, write_files, zipped

TEA = skill(files={"a/é.md": b"a\r\n"})
NEWER = skill(body="Newer.\n")


class Service:
    def __init__(self, request, service):
        self._server = request.getfixturevalue("registry")
        self._registry = Registry(service, "acme-ai", "us-central1")
        self._revisions = 0

    def request(self, name):
        return Request(RegistrySource(self._registry, name), "latest")

    def argument(self, name):
        return str(self.request(name).source)

    def publish(self, name, files):
        self._revisions += 1
        self._server.publish(name, self._revisions, files)


class Repository:
    def __init__(self, request):
        self._repo = request.getfixturevalue("repo")
        self._skills = {}

    def request(self, name):
        return Request(git_source("acme/skills", f"skills/{name}"), "HEAD")

    def argument(self, name):
        return f"https://github.com/acme/skills/tree/HEAD/skills/{name}"

    def publish(self, name, files):
        self._skills[name] = under(f"skills/{name}", files)
        self._repo.commit({path: x for each in self._skills.values() for path, x in each.items()})


class Disk:
    def __init__(self, request, suffix):
        self._root = request.getfixturevalue("user").folder
        self._suffix = suffix

    def request(self, name):
        return Request(path_source(f"src/{name}{self._suffix}"))

    def argument(self, name):
        return f"./src/{name}{self._suffix}"

    def publish(self, name, files):
        shutil.rmtree(self._root / "src" / name, ignore_errors=True)
        content = {f"{name}.zip": zipped(files)} if self._suffix else under(name, files)
        write_files(self._root / "src", content)


class WellKnown:
    def __init__(self, request, form):
        self._site, self._form = request.getfixturevalue("site"), form

    def request(self, name):
        return Request(IndexedSkill(self._site.url, name))

    def argument(self, name):
        return str(self.request(name).source)

    def publish(self, name, files):
        self._site.publish(name, files, self._form)


class Download:
    def __init__(self, request):
        self._site = request.getfixturevalue("site")

    def request(self, name):
        return Request(web_archive(self.argument(name)))

    def argument(self, name):
        return f"{self._site.url}/{name}.tar.gz"

    def publish(self, name, files):
        self._site.files[f"/{name}.tar.gz"] = tarred(files)


PUBLISHERS = {
    "vertex": lambda request: Service(request, "vertex"),
    "agent-registry": lambda request: Service(request, "agent-registry"),
    "git": Repository,
    "folder": lambda request: Disk(request, ""),
    "zip": lambda request: Disk(request, ".zip"),
    "index": lambda request: WellKnown(request, "zip"),
    "download": Download,
}


@pytest.fixture(params=PUBLISHERS)
def publisher(request):
    publisher = PUBLISHERS[request.param](request)
    publisher.publish("tea", TEA)
    return publisher


@pytest.fixture
def connect(user, publisher):
    """Each call is a new run, which has seen nothing yet."""
    source = publisher.request("tea").source
    settings = Settings.from_environment()
    return lambda: closing(kinds.connect(source, user.folder, settings, Reporter(), Guard()))


def only(results):
    [(_, result)] = results
    if isinstance(result, SkillsyncError):
        raise result
    return result


def fetch_best(client, request):
    best = only(client.versions({"it": request}))[0]
    return only(client.fetch({"it": Pin(request.source, request.requested, best)}))


def lock_entry(connect, request):
    with connect() as client:
        return LockEntry.of(request, fetch_best(client, request))


def test_every_kind_has_a_publisher(request):
    sources = [make(request).request("tea").source for make in PUBLISHERS.values()]
    assert {kind_of(source) for source in sources} == set(KINDS)


def test_the_manifest_reads_back_what_is_declared(publisher):
    request = publisher.request("tea")
    for name in ("tea", "other"):
        registries = Registries({}, NO_FLAGS, Settings({}))
        text = set_entries(
            "", "skills", {name: request.source.declare(name, request.requested, registries)}
        )
        for table, registry in registries.needed.items():
            text = set_registry(text, table, registry)
        assert parse_manifest(text).skills == {name: request}


def test_the_lock_reads_back_what_is_fetched(publisher, connect):
    request = publisher.request("tea")
    entry = lock_entry(connect, request)
    assert parse_source(str(request.source)) == request.source
    assert parse_lock(render_lock(LockFile({"tea": entry}, {}))).skills == {"tea": entry}
    assert entry.matches(request) and not entry.matches(publisher.request("pie"))
    assert find_contradictions({"tea": entry}) == {}


def test_a_version_that_it_could_not_give_is_refused(publisher):
    request = publisher.request("tea")
    with pytest.raises(UsageError):
        request.source.check_pin(request.requested, Version("../x", archive="x"))


def test_an_argument_names_the_same_skill(user, publisher):
    settings = Settings.from_environment()
    with Sources(user.folder, settings, Reporter()) as sources:
        argument = Argument(
            text=publisher.argument("tea"),
            revision=None,
            range=None,
            follows=False,
            names_skills=False,
            takes_all=False,
            cwd=user.folder,
            root=user.folder,
            registries=Registries({}, NO_FLAGS, settings),
            list_versions=sources.versions,
        )
        place = parse_argument(argument)
    named = [place.request.source.below(name) for name in place.skills] or [place.request.source]
    assert [Request(source, place.request.requested) for source in named] == [
        publisher.request("tea")
    ]


def test_two_skills_have_one_origin_and_two_identities(publisher):
    tea, pie = publisher.request("tea").source, publisher.request("pie").source
    assert tea.origin == pie.origin
    assert tea.identity != pie.identity
    assert len({tea, pie, publisher.request("tea").source}) == 2


@posix_only
def test_a_fetch_gives_the_bytes_and_modes_of_the_best_version(publisher, connect):
    newest = {**TEA, "run.sh": Script(b"#!/bin/sh\n")}
    publisher.publish("tea", newest)
    with connect() as client:
        fetched = fetch_best(client, publisher.request("tea"))
    assert fetched.tree.files == newest
    assert fetched.tree.listing.executable == {"run.sh"}


def test_a_listing_agrees_with_the_fetch_and_reads_no_content(publisher, connect):
    request = publisher.request("tea")
    entry = lock_entry(connect, request)
    with connect() as client:
        [best, *_] = only(client.versions({"tea": request}))
    assert best.revision == entry.revision
    assert best.published in ("", entry.version.published) and best.archive in (
        "",
        entry.version.archive,
    )
    publisher.publish("tea", {"SKILL.md": b"no front matter"})
    with connect() as client:
        assert only(client.versions({"tea": request}))


def test_a_timeline_starts_with_the_best_version_and_has_its_time(publisher, connect):
    request = publisher.request("tea")
    entry = lock_entry(connect, request)
    with connect() as client:
        [best, *_] = only(client.version_history({"tea": request}))
    assert (best.revision, best.published) == (entry.revision, entry.version.published)


def test_a_pin_holds_when_upstream_moves(publisher, connect):
    entry = lock_entry(connect, publisher.request("tea"))
    publisher.publish("tea", NEWER)
    with connect() as client:
        fetched = only(client.fetch({"tea": entry.pin}))
        assert not list(client.prove({"tea": entry.pin}))
    is_its_own_pin = not entry.revision
    assert fetched.tree.files == (NEWER if is_its_own_pin else TEA)
    assert fetched.version == entry.version


def test_a_batch_has_one_result_for_each_and_a_failure_stops_no_other(publisher, connect):
    publisher.publish("broken", {"SKILL.md": b"no front matter"})
    requests = {name: publisher.request(name) for name in ("absent", "broken", "tea")}
    requests["twin"] = requests["tea"]
    with connect() as client:
        listed = list(client.versions(requests))
        assert sorted(name for name, _ in listed) == sorted(requests)
        results = {name: x for name, x in listed if isinstance(x, SkillsyncError)}
        pins = {
            name: Pin(requests[name].source, requests[name].requested, versions[0])
            for name, versions in listed
            if name not in results
        }
        fetched = list(client.fetch(pins))
    assert sorted(name for name, _ in fetched) == sorted(pins)
    results.update(fetched)
    assert isinstance(results["absent"], NotFoundError)
    assert isinstance(results["broken"], ContentError)
    assert results["tea"].tree.files == results["twin"].tree.files == TEA


def test_a_skill_is_its_own_member(publisher, connect):
    request = publisher.request("tea")
    with connect() as client:
        assert [(member.request, member.name) for member in client.members(request)] == [
            (request, "tea")
        ]
        found = client.members_at(request, [".", "nowhere"])
    assert found["."].request == request and "nowhere" not in found


def test_the_place_around_a_skill_is_a_collection_that_has_it(publisher, connect):
    request = publisher.request("tea")
    is_a_download = isinstance(publisher, Download)
    whole = request.source.container or (request.source if is_a_download else path_source("src"))
    place = Request(whole, request.requested if whole.has_history else "")
    assert whole.below(whole.path_to(request.source)) == request.source
    assert request.source.path_to(whole) is None or is_a_download
    assert parse_collection_source(str(whole)) == whole

    registries = Registries({}, NO_FLAGS, Settings({}))
    text = set_entries(
        "", "collections", {"c": whole.declare_collection(place.requested, registries)}
    )
    for table, registry in registries.needed.items():
        text = set_registry(text, table, registry)
    assert parse_manifest(text).collections["c"].request == place

    with connect() as client:
        whole.check_pin(place.requested, only(client.versions({"c": place}))[0])
        is_an_archive = request.source.label.endswith(".zip")  # a search finds only folders
        assert [member.request for member in client.members(place)] == [request] * (
            not is_an_archive
        )
        assert not list(client.browse(place, ["nowhere", "../outside"]))


def test_offline_only_a_local_source_answers(user, publisher):
    request = publisher.request("tea")
    settings = Settings.from_environment().with_flags(offline=True)
    with Sources(user.folder, settings, Reporter()) as sources:
        [(_, result)] = sources.versions({"tea": request})
    assert isinstance(result, SourceError) == (request.source.local_path is None)


@pytest.mark.parametrize(
    "url",
    [
        "acme/kit",
        "https://GitHub.com/acme/kit.git/",
        "https://github.com:443/acme/other/../kit",
        "https://github.com//acme/%6Bit",
        "git@github.com:acme/kit.git",
        "ssh://git@github.com:22/acme/kit",
        "git://github.com/acme/kit",
    ],
)
def test_one_repository_has_one_identity(url):
    assert git_source(url, "a/./b/").identity == "git:github.com/acme/kit#a/b"


def test_repositories_that_differ_have_their_own():
    urls = ["https://h/a", "https://h:8443/a", "https://h/A", "file:///a", "file:///a.git"]
    assert len({git_source(url).identity for url in urls}) == len(urls)


def test_all_versions_of_one_skill_can_be_denied(user, publisher):
    publisher.publish("pie", skill("pie"))
    user("add", publisher.argument("tea"), publisher.argument("pie"))
    user("deny", "tea", "--reason", "Abandoned.", "--all-versions")
    user("remove", "tea")
    publisher.publish("tea", NEWER)
    assert "Abandoned." in user.fails(3, "add", publisher.argument("tea"))
    assert user.folders == ["pie"]


def test_a_rollback_succeeds_only_where_the_source_keeps_versions(user, publisher):
    user("add", publisher.argument("tea"))
    publisher.publish("tea", NEWER)
    user("update")
    if user.lock["tea"].get("revision"):
        user("rollback", "tea")
        assert user.installed("tea") == TEA
    elif isinstance(publisher, Disk):
        assert "is its own pin" in user.fails(2, "rollback", "tea")
    else:
        assert "no longer has the pin" in user.fails(4, "rollback", "tea")
