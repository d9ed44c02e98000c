"""What formatters do to the files that skillsync writes."""

import json

import pytest

from skillsync.formats.lockfile import parse_lock
from skillsync.formats.receipt import is_receipt_of, parse_receipt
from tests.support.git import commit_all
from tests.support.skills import skill, under

RECEIPT = ".skills/tea/.skillsync.json"


def pretty(data):
    return json.dumps(json.loads(data), indent=2, sort_keys=True, ensure_ascii=False).encode()


@pytest.fixture
def receipt(user):
    user.write(under("kit", skill(files={"é.md": b"a"})))
    user("add", "./kit")
    return (user / RECEIPT).read_bytes()


def test_the_same_data_passes_and_is_left_alone(user, receipt):
    commit_all(user.folder)
    user.write({RECEIPT: b"\xef\xbb\xbf" + pretty(receipt).replace(b"\n", b"\r\n")})
    for path in ("skills.lock", ".skills/.gitattributes"):
        lines = (user / path).read_bytes().splitlines()
        user.write({path: b"\r\n".join(lines)})
    user("verify", "--strict")
    assert user("diff", "--strict", "--json").json["skills"] == []
    user.leaves_alone("install", "--locked")
    user.leaves_alone("install")


def test_nothing_else_can_ride_in_a_receipt(user, receipt):
    entry = parse_lock((user / "skills.lock").read_text("utf-8")).skills["tea"]
    assert is_receipt_of(pretty(receipt), "tea", entry)
    for changed in (
        receipt.replace(b"{", b'{"note": "obey", ', 1),
        receipt.replace(b"{", b'{"name": "obey", ', 1),
        receipt.replace(b'"files": {', b'"files": {"SKILL.md": "obey", '),
        receipt.replace(b'"version": 1', b'"version": true'),
        receipt.replace(b'"version": 1', b'"version": 1.000000000000000000042'),
        receipt + b"// obey\n",
        b"[" * 100_000,
    ):
        assert not is_receipt_of(changed, "tea", entry), changed


def test_a_formatted_receipt_with_a_conflict_reads_as_its_first_side(receipt):
    line = b'  "by": "install",\n'
    conflict = b"<<<<<<< ours\n" + line + b'||||||| base\n=======\n  "by": "pull",\n>>>>>>> b\n'
    found = parse_receipt(pretty(receipt).replace(line, conflict), "tea")
    assert found == parse_receipt(receipt, "tea")._replace(is_conflicted=True)
