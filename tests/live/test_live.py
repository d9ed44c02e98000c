import base64

import pytest

from skillsync.emulator import error_reply
from tests.live.__main__ import main
from tests.live.points import HEX, OF_THE_ZIP, PAYLOAD, PRESENT
from tests.support.skills import skill, snapshot

PLACE = ["--project", "acme-ai", "--location", "us-central1"]


@pytest.fixture
def live(registry, capfd):
    registry.publish("tea", 1, skill(body="old"))
    registry.publish("tea", 2, skill())

    def live(*args, code=0):
        assert main([*PLACE, *args]) == code
        out, err = capfd.readouterr()
        lines = out.partition("Inferred points")[2].splitlines()
        return {x[16:]: x[:16].strip() for x in lines if x[:2] == "  " and x[2] != " "}, out + err

    return live


@pytest.mark.parametrize(("service", "points"), [("vertex", 4), ("agent-registry", 6)])
def test_everything_holds_of_the_emulator_and_nothing_is_written(live, registry, service, points):
    before = snapshot(registry.folder, times=True)
    verdicts, output = live("--service", service)
    assert list(verdicts.values()) == ["held"] * points
    assert "runner$ skillsync verify --remote" in output and "The main job passed." in output
    for method, path in zip(registry.methods, registry.paths, strict=True):
        assert method == "GET" or path.endswith(":search")
    assert snapshot(registry.folder, times=True) == before


def test_points_that_do_not_hold_are_told_with_the_evidence(live, registry):
    def recode(body):
        claimed = bytes.fromhex(body["skill"]["sha256"])
        body["skill"]["sha256"] = base64.b64encode(claimed).decode()

    registry.rewrite(recode, "/revisions/")
    registry.rewrite(lambda body: body["skill"].pop("zippedFilesystem"), "/revisions/1")
    verdicts, output = live("tea")
    failed = {PAYLOAD: "did not hold", HEX: "did not hold"}
    assert verdicts == {**failed, PRESENT: "held", OF_THE_ZIP: "not checked"}
    assert "tea@1 has none" in output


def test_a_wrong_digest_fails_the_job(live, registry):
    registry.rewrite(lambda body: body["skill"].update(sha256="0" * 64), "/revisions/")
    verdicts, output = live(code=1)
    assert verdicts[OF_THE_ZIP] == "did not hold" and "The main job FAILED." in output


def test_a_registry_that_cannot_be_read(live, registry):
    registry.faults.append(lambda *_: error_reply(403, "No."))
    assert "ask for roles/aiplatform.viewer" in live(code=4)[1]
