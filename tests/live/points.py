"""What the clients infer of Google's replies, compared with the raw replies themselves."""

import re
from typing import NamedTuple

from skillsync.content.tree import digest
from skillsync.errors import SkillsyncError
from skillsync.net.http import HttpStatusError
from skillsync.sources.registry.replies import decode_base64, nested, parse_digest, text
from skillsync.sources.registry.tables import VERTEX

PAYLOAD = "a revision comes with its own content"
PRESENT = "a revision has a digest"
HEX = "the digest is lower-case hex"
OF_THE_ZIP = "the digest is the SHA-256 of the zip as it is served"


class Point(NamedTuple):
    claim: str
    verdict: str
    remarks: list[str]


class Seen(NamedTuple):
    claim: str
    holds: bool | None  # None if it could not be checked
    remark: str = ""


def check_points(api, skills):
    seen = [each for skill in skills for each in _look_at_skill(api, skill)]
    if api.registry.service != VERTEX:
        seen += _look_at_search(api, skills[0])
    points = []
    for claim in dict.fromkeys(each.claim for each in seen):
        own = [each for each in seen if each.claim == claim]
        remarks = [each.remark for each in own if not each.holds]
        points.append(Point(claim, _verdict({each.holds for each in own}), remarks))
    return points


def _verdict(results):
    if False in results:
        return "did not hold"
    return "not checked" if None in results else "held"


def _look_at_skill(api, skill):
    """Its newest and its oldest revision: a service may keep only the newest one's content."""
    try:
        active = [x.id for x in api.revisions(skill) if x.state in ("", "ACTIVE")]
        for revision in dict.fromkeys(active[:1] + active[-1:]):
            yield from _look_at_revision(f"{skill}@{revision}", *_read(api, skill, revision))
        problem = "" if active else "it has no active revision"
    except SkillsyncError as error:
        problem = error.message
    except ValueError:
        problem = "the payload is not base64"
    if problem:
        for claim in (PAYLOAD, PRESENT, HEX, OF_THE_ZIP):
            yield Seen(claim, None, f"{skill}: {problem}")


def _read(api, skill, revision):
    """A revision's archive and digest, each empty if the reply lacks it."""
    reply = api._get(skill, revision)
    if api.registry.service == VERTEX:
        body = nested(reply, "skill")
        return decode_base64(text(body, "zippedFilesystem")), text(body, "sha256")
    with api._explain_errors("its archive"):
        return api._transport.get_media(api._url(skill, revision)), text(reply, "sha256Hash")


def _look_at_revision(label, archive, claimed):
    yield Seen(PAYLOAD, bool(archive), f"{label} has none")
    yield Seen(PRESENT, bool(claimed), f"{label} has none")
    is_hex = re.fullmatch("[0-9a-f]{64}", claimed) is not None
    yield Seen(HEX, is_hex if claimed else None, f"{label} has `{claimed}`")
    if archive and claimed:
        matches = parse_digest(claimed) == digest(archive)
        yield Seen(OF_THE_ZIP, matches, f"{label} has `{claimed}`, and its zip {digest(archive)}")
    else:
        yield Seen(OF_THE_ZIP, None, f"{label} lacks its content or its digest")


def _look_at_search(api, words):
    transport = api._transport
    for method, read in (("POST", transport.post_json), ("GET", transport.get_json)):
        claim = f"search answers a {method}"
        try:
            read(f"{api._url()}:search", {"searchString": words})
        except HttpStatusError as reply:
            yield Seen(claim, False, f"HTTP {reply.status}")
        except SkillsyncError as error:
            yield Seen(claim, None, error.message)
        else:
            yield Seen(claim, True)
