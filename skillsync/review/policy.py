"""Ranks a change to the manifest's policy, and a pin that came in past `min-age`."""

from collections.abc import Iterator

from skillsync.content.licences import is_permitted
from skillsync.errors import some
from skillsync.formats.entry import Lock
from skillsync.formats.policy import RULES, Policy
from skillsync.policy.breaches import find_young_pins
from skillsync.policy.policies import Policies
from skillsync.policy.refusals import describe_youth
from skillsync.review.model import Finding
from skillsync.sources.addresses import is_covered

_KIND = "policy"


def policy_findings(old: Policy | None, new: Policy | None) -> Iterator[Finding]:
    old, new = old or Policy(""), new or Policy("")
    for change in _allowed_only_by(new, old):
        yield Finding("high", _KIND, "", "the policy is loosened:", change)
    if any(_allowed_only_by(old, new)):
        yield Finding("low", _KIND, "", "the policy is tightened")


def young_pin_findings(policies: Policies, old: Lock, new: Lock) -> Iterator[Finding]:
    moved = {x: new[x] for x in new if x not in old or old[x].upstream != new[x].upstream}
    for name, policy in find_young_pins(policies, moved):
        yield Finding(
            "high", _KIND, name, "a new pin:", describe_youth(policy, new[name].published)
        )


def _allowed_only_by(new: Policy, old: Policy) -> Iterator[str]:
    for rule in RULES:
        excepted = [x for x in new.exceptions if old.binds(rule, x) and not new.binds(rule, x)]
        if old.sets(rule) and not new.sets(rule):
            yield f"{rule} is dropped"
        elif excepted:
            yield f"{rule} no longer binds {some(sorted(excepted), 10)}"
    if old.sources is not None and (
        gained := [x for x in new.sources or () if not is_covered(x, old.sources)]
    ):
        yield f"allow-sources gains {some(gained, 10)}"
    if old.licences is not None and (
        gained := [x for x in new.licences or () if not is_permitted(x, old.licences)]
    ):
        yield f"allow-licenses gains {some(gained, 10)}"
    if old.min_age and new.min_age and new.min_age.seconds < old.min_age.seconds:
        yield f"min-age falls from {old.min_age.written} to {new.min_age.written}"
