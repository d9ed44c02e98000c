"""Archives and well-known indexes, from a real server on loopback."""

import datetime
import gzip
import ipaddress
import json
import shutil
import ssl
import tarfile

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.registry import serving
from tests.support.site import INDEX, OLDER_INDEX, SCHEMA, Redirect, Site
from tests.support.skills import Script, posix_only, skill, skills_at, tarred, under, zipped

TEA = skill(files={"a b/é.md": b"a\r\n"})
PAGE = b"<!-- built -->\n<!DOCTYPE html>\n<title>Docs</title>"


@pytest.mark.parametrize("form", ["zip", "tar.gz", "md", "files"])
def test_every_form_of_index_installs_singly_and_as_a_collection(
    user, teammate, site, empty_cache, form
):
    files = skill() if form == "md" else TEA
    site.publish("tea", files, form)
    site.publish("pie", skill("pie"), form)
    assert "About pie." in user("add", site.url, "--list").out
    user("add", site.url, "--skill", "tea")
    assert user.manifest["skills"] == {"tea": {"url": site.url, "id": "tea"}}
    assert user.lock_file["version"] == 3
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert teammate.installed("tea") == files

    user("add", site.url, "--follow")
    site.publish("jam", skill("jam"), form)
    site.list("pie", None, OLDER_INDEX if form == "files" else INDEX)
    user("update")
    assert user.folders == ["jam", "tea"]
    user("verify", "--remote")


@posix_only
@pytest.mark.parametrize(("name", "pack"), [("kit.zip", zipped), ("kit.tgz", tarred)])
def test_an_archive_is_searched_like_a_folder(user, site, name, pack):
    files = {**skills_at("skills/tea", "skills/pie"), "skills/tea/run": Script(b"#!/bin/sh\n")}
    site.files[f"/{name}"] = pack(under("./kit-1.0", files))
    assert "has 2 skills" in user.fails(2, "add", f"{site.url}/{name}")
    site.paths.clear()
    user("add", f"{site.url}/{name}", "--all")
    assert user.manifest["skills"]["tea"] == {"url": f"{site.url}/{name}", "path": "skills/tea"}
    assert user.lock["tea"]["executable"] == ["run"] and site.paths == [f"/{name}"]


def test_a_rebuilt_archive_keeps_its_pin_and_other_content_is_refused(
    user, teammate, site, empty_cache
):
    site.files["/tea.tar.gz"] = tarred(TEA)
    site.publish("pie", skill("pie"), "zip")
    user("add", f"{site.url}/tea.tar.gz", site.url)
    site.files["/tea.tar.gz"] = tarred(under("tea", TEA), mtime=99)
    site.publish("pie", skill("pie"), "tar.gz")
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    user.leaves_alone("update")
    user("verify", "--remote")

    site.files["/tea.tar.gz"] = tarred(skill(body="Other.\n"))
    site.publish("pie", skill("pie", body="Other.\n"))
    empty_cache()
    shutil.rmtree(teammate / ".skills")
    for error in (user.fails(3, "verify", "--remote"), teammate.fails(3, "install", "--locked")):
        assert error.count("the source holds other content") == 2
    assert user("outdated", "--json").json["count"] == 2


@pytest.mark.parametrize("how", ["--all", "--follow"])
@pytest.mark.parametrize(
    ("fields", "form", "code", "cause"),
    [
        ({"digest": "sha256:" + "0" * 64}, "zip", 3, "does not match the index's SHA-256"),
        ({"digest": None}, "md", 3, "expected  (none)"),
        ({"url": "nowhere.zip"}, "zip", 4, "lists a file that is missing"),
        ({"url": "file:///etc/passwd"}, "md", 4, "other than HTTPS"),
        ({"url": "http://192.0.2.1/a.zip"}, "zip", 4, "other than HTTPS"),
        ({"files": ["SKILL.md", "lost.md"]}, "files", 4, "lost.md answers HTTP 404"),
    ],
)
def test_nothing_is_dropped_in_silence(user, site, how, fields, form, code, cause):
    site.publish("pie", skill("pie"), form)
    site.publish("tea", skill(), form)
    index = OLDER_INDEX if form == "files" else INDEX
    site.list("tea", site.entries[index]["tea"] | fields, index)
    assert cause in user.fails(code, "add", site.url, how)


@pytest.mark.parametrize("path", ["../pie/SKILL.md", "/etc/passwd", "a\\..\\..\\b", "aux.md"])
def test_a_listed_path_is_checked_before_it_is_asked_for(user, site, path):
    site.list("tea", {"files": ["SKILL.md", path]}, OLDER_INDEX)
    user.fails(3, "add", site.url + OLDER_INDEX)
    assert site.paths == [INDEX, OLDER_INDEX]


def test_a_site_that_answers_every_path_with_a_page(user, site):
    site.otherwise = PAGE
    assert "well-known" in user.fails(4, "add", site.url + INDEX)
    assert "is a web page" in user.fails(3, "add", f"{site.url}/a.zip")
    site.publish("tea", skill(), "files")
    user("add", site.url)
    site.list("tea", {"files": ["SKILL.md", "lost.csv"]}, OLDER_INDEX)
    assert "answers with a web page" in user.fails(4, "update")


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        ({"$schema": SCHEMA.replace("0.2", "0.3"), "skills": []}, "its `$schema` is"),
        ({"skills": {}}, "no list of `skills`"),
        ({"skills": [{"name": "a"}, {"name": "a"}]}, "lists `a` twice"),
        (b"{", "not valid JSON"),
    ],
)
def test_a_bad_index_stops_the_run(user, site, index, cause):
    site.publish("tea", skill(), "files")
    site.files[INDEX] = index if isinstance(index, bytes) else json.dumps(index).encode()
    assert cause in user.fails(3, "add", site.url)


def test_unknown_types_and_fields_are_passed_over(user, site):
    site.publish("tea", skill(), rating=5)
    site.publish("pie", skill("pie"), type="oci")
    site.list("../jam", {"type": "archive"})
    warning = user("add", site.url, "--follow").err
    assert user.folders == ["tea"] and "pie (its type `oci` is unknown), entry 3" in warning


def test_only_add_falls_back_to_the_root_and_an_error_is_no_absence(user, site):
    site.publish("tea", skill())
    site.files[f"/docs{INDEX}"] = 400
    user.write({"skills.toml": f'[skills]\ntea = {{ url = "{site.url}/docs/" }}\n'})
    assert "answers HTTP 400" in user.fails(4, "install")
    site.files[f"/docs{INDEX}"] = 403
    assert "answers HTTP 403" in user.fails(4, "install")
    del site.files[f"/docs{INDEX}"]
    assert f"at the root, write {site.url}" in user.fails(4, "install")
    user.write({"skills.toml": ""})
    assert f"so that of {site.url} is used" in user("add", f"{site.url}/docs").err
    assert user.manifest["skills"]["tea"]["url"] == site.url


def test_a_file_beside_the_wrapping_folder_moves_no_skill(user, site):
    files = skills_at("skills/tea", "skills/pie")
    site.files["/team/raw/kit.tgz"] = tarred(files)
    user("add", f"{site.url}/team/raw/kit.tgz", "--skill", "tea")
    site.files["/team/raw/kit.tgz"] = tarred({**files, "README.md": b""})
    user.leaves_alone("update")


def test_the_gzip_of_a_tar_is_no_encoding_whatever_the_server_says(user, site):
    site.publish("tea", skill())
    site.calls_gzip_an_encoding = True
    user("add", site.url)
    assert user.installed("tea") == skill()


def test_links_are_relative_to_where_the_index_was_found(user, site):
    site.publish("tea", skill())
    site.files = {f"/v2{path}": data for path, data in site.files.items()}
    site.files[INDEX] = Redirect(f"/v2{INDEX}")
    user("add", f"{site.url}/.well-known/agent-skills/tea/SKILL.md")
    assert user.installed("tea") == skill()


def test_a_skill_that_leaves_its_index_keeps_its_pin(user, site):
    site.publish("brew", skill("tea"))
    user("add", site.url)
    site.list("brew", None)
    site.publish("tea", skill("tea"))
    assert "keeps its pin" in user.leaves_alone("update").err


def test_a_repository_is_still_a_repository(user, git_server):
    for name in ("tea.skill", "kit"):
        git_server.repository(name).commit(skill(name[:3]))
        user("add", f"{git_server.origin}/{name}")
    assert all(entry["source"].startswith("git:") for entry in user.lock.values())
    assert not [path for path in git_server.requests if "well-known" in path]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('url = "http://example.com/a.zip"', "plain HTTP"),
        ('url = "https://me:hunter2@example.com/a.zip"', "must not be committed"),
        ('url = "https://example.com/a.zip?token=hunter2"', "must not be committed"),
        ('url = "https://me:hunter2"', "is not the URL"),
        ('url = "ftp://example.com/a.zip"', "start with https://"),
        ('url = "https://[x]/a.zip"', "no valid host"),
        ('url = "https://example.com/a.zip", id = "a"', "`id` is for an index"),
        ('url = "https://example.com/a.zip", path = "../a"', "leaves the archive"),
        ('url = "https://example.com", id = ".."', "cannot be the name"),
        ('url = "https://example.com", ref = "v1"', "does not apply"),
    ],
)
def test_a_bad_entry_is_named(user, fields, cause):
    user.write({"skills.toml": f"[skills]\ntea = {{ {fields} }}\n"})
    error = user.fails(2, "install")
    assert cause in error and "hunter2" not in error


@pytest.fixture
def secure_site(tmp_path, monkeypatch):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, file = serialization.Encoding.PEM, tmp_path / "site.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + secret)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(file))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    with serving(Site(context)) as server:
        yield server


def test_nothing_leads_out_of_https(user, site, secure_site):
    site.publish("tea", skill())
    plain = f"{site.url}/.well-known/agent-skills/tea.tar.gz"
    secure_site.files["/a.zip"] = Redirect(plain)
    secure_site.publish("tea", skill(), url=plain)
    site.files["/b.zip"] = Redirect(f"{secure_site.url}/a.zip")
    for source in (f"{secure_site.url}/a.zip", secure_site.url + INDEX, f"{site.url}/b.zip"):
        assert "HTTP" in user.fails(4, "add", source)
    assert site.paths == ["/b.zip"]


def test_no_credential_is_sent(user, home, secure_site, tmp_path, monkeypatch):
    (home / ".netrc").write_text("default login me password hunter2\n")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "never-read.json"))
    monkeypatch.setenv("SKILLSYNC_ENDPOINT", secure_site.url)
    secure_site.publish("tea", skill())
    user("add", secure_site.url + INDEX)
    sent = {name for headers in secure_site.headers for name in headers}
    assert sent == {"host", "user-agent", "accept", "accept-encoding", "connection"}


def test_a_proxy_is_not_used_for_loopback(user, site, monkeypatch):
    for name in ("HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    site.publish("tea", skill())
    user("add", site.url + INDEX)
    assert user.installed("tea") == skill()


def test_import_adopts_a_skill_of_an_index(user, site):
    site.publish("tea", TEA)
    entry = {"source": "127.0.0.1", "sourceType": "well-known", "sourceUrl": site.url}
    user.write({"skills-lock.json": json.dumps({"version": 1, "skills": {"tea": entry}})})
    user("import")
    assert user.installed("tea", ".agents/skills") == TEA


def with_file(path, data=b"", kind=tarfile.REGTYPE):
    return tarred({**skill(), path: data}, {path: kind})


def edited(change):
    """The tar within."""
    return gzip.compress(change(gzip.decompress(with_file("a", b"x" * 600))), 1)


REFUSED_TARS = {
    "absolute": (lambda: with_file("/etc/x"), "absolute path"),
    "drive": (lambda: with_file("C:\\x"), "drive letter"),
    "parent": (lambda: with_file("a/../../x"), "climbs out"),
    "parent-in-litter": (lambda: with_file("__MACOSX/../../x"), "climbs out"),
    "escape": (lambda: with_file("a\x1b[2J"), "control character"),
    "not-utf8": (lambda: with_file("caf\udce9"), "is not UTF-8"),
    "device-name": (lambda: with_file("docs/aux.txt"), "cannot be created on Windows"),
    "long-name": (lambda: with_file("é" * 128), "overlong name"),
    "duplicate": (lambda: tarred([*skill().items(), ("a", b"1"), ("./a", b"2")]), "twice"),
    "case": (lambda: with_file("skill.md"), "one name on macOS"),
    "file-as-folder": (lambda: tarred({**skill(), "a": b"", "a/b": b""}), "a file and a folder"),
    "link": (lambda: with_file("a", kind=tarfile.SYMTYPE), "symbolic link"),
    "hard-link": (lambda: with_file("a", kind=tarfile.LNKTYPE), "a hard one"),
    "device": (lambda: with_file("a", kind=tarfile.CHRTYPE), "device, pipe"),
    "pipe": (lambda: with_file("a", kind=tarfile.FIFOTYPE), "device, pipe"),
    "unknown-type": (lambda: with_file("a", kind=b"Z"), "device, pipe"),
    "sparse": (lambda: with_file("a", kind=tarfile.GNUTYPE_SPARSE), "sparse file"),
    "files": (lambda: tarred({**skill(), **{f"{n}": b"" for n in range(10_000)}}), "10,000 files"),
    "depth": (lambda: with_file("d/" * 9 + "a"), "more than 8 folders deep"),
    "ratio": (lambda: with_file("a", bytes(2 << 20)), "compression ratio"),
    "bomb": (lambda: gzip.compress(bytes(8 << 20), 1) * 100, "compression ratio"),
    "crc": (lambda: with_file("a")[:-8] + bytes(8), "damaged"),
    "cut-gzip": (lambda: with_file("a")[:-20], "cut-off"),
    "cut-in-a-file": (lambda: edited(lambda tar: tar[:1800]), "cut-off"),
    "cut-between-files": (lambda: edited(lambda tar: tar[:1024]), "cut-off"),
    "bad-header": (lambda: edited(lambda tar: tar[:1024] + b"b" + tar[1025:]), "damaged"),
    "after-the-end": (lambda: edited(lambda tar: tar + tar), "damaged"),
    "not-a-tar": (lambda: gzip.compress(b"text"), "damaged"),
    "no-skill-md": (lambda: tarred({"README.md": b""}), "has no SKILL.md"),
}


@pytest.mark.parametrize("rule", REFUSED_TARS)
def test_a_tar_has_the_rules_of_a_zip(user, site, rule):
    build, cause = REFUSED_TARS[rule]
    site.files["/bad.tar.gz"] = build()
    user.write({"skills.toml": f'[skills]\nbad = {{ url = "{site.url}/bad.tar.gz" }}\n'})
    error = user.fails(3, "install")
    assert "error: bad: " in error and cause in error
