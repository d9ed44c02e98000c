"""Reads the registries' JSON, in which any field may be absent or of another type."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeAlias

from skillsync.errors import InactiveError, SourceError, UsageError
from skillsync.sources.registry.spec import check_id

Json: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class SkillInfo:
    """A registry's description of a skill, without its content."""

    name: str  # the bare id
    skill_name: str  # the resource name
    description: str
    display_name: str = ""
    state: str = ""
    updated: datetime | None = None

    def to_json(self) -> dict[str, str]:
        """A search hit, as `search --json` and the search tool give it."""
        return {"name": self.name, "skillName": self.skill_name, "description": self.description}


@dataclass(frozen=True)
class SkillRevision:
    id: str
    created: datetime | None
    state: str  # empty when the registry does not say


def skill_info(item: Json, name_key: str = "name") -> SkillInfo:
    return SkillInfo(
        name=last_segment(item, name_key),
        skill_name=text(item, name_key),
        description=text(item, "description") or text(nested(item, "frontmatter"), "description"),
        display_name=text(item, "displayName"),
        state=state_of(item),
        updated=parse_time(item, "updateTime"),
    )


def text(item: Json, key: str) -> str:
    value = item.get(key)
    return value if isinstance(value, str) else ""


def nested(item: Json, key: str) -> Json:
    value = item.get(key)
    return value if isinstance(value, dict) else {}


def objects(item: Json, key: str) -> list[Json]:
    values = item.get(key)
    return [v for v in values if isinstance(v, dict)] if isinstance(values, list) else []


def last_segment(item: Json, key: str = "name") -> str:
    try:
        return check_id(text(item, key).rpartition("/")[2], "resource name")
    except UsageError:
        raise SourceError(f"the registry's reply has no usable `{key}`") from None


def state_of(item: Json) -> str:
    return text(item, "state").removeprefix("STATE_").removesuffix("UNSPECIFIED")


def is_active(state: str) -> bool:
    return state in ("", "ACTIVE")


def require_active(state: str, skill: str, revision: str) -> None:
    if not is_active(state):
        raise InactiveError(f"revision {revision} of `{skill}` is {state}, not ACTIVE")


def parse_time(item: Json, key: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text(item, key))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def timestamp(moment: datetime | None) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z") if moment else ""


def decode_base64(encoded: str) -> bytes:
    """Protobuf's JSON allows either alphabet, with or without padding."""
    standard = encoded.replace("-", "+").replace("_", "/")
    return base64.b64decode(standard + "=" * (-len(standard) % 4), validate=True)


def parse_digest(claimed: str) -> str:
    """`sha256:<hex>` from hex in either case, or base64. Anything else will match nothing."""
    value = claimed.strip().removeprefix("sha256:")
    if len(value) != 64:
        with suppress(ValueError):
            value = decode_base64(value).hex()
    return f"sha256:{value.lower()}"
