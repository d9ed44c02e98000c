"""A skill as google-adk's loader gives it, but with no file left out. Needs the `adk` extra."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import yaml
from google.adk.skills import Frontmatter, Resources, Script, Skill

from skillsync.content.frontmatter import is_spec_name, parse_front_matter
from skillsync.content.paths import SKILL_FILE, fold, is_folder_name
from skillsync.library.document import SkillDocument, read_all_files


def as_adk_skills(skills: Sequence[SkillDocument]) -> list[Skill]:
    names = adk_names([skill.name for skill in skills])
    return [as_adk_skill(skill, names[skill.name]) for skill in skills]


def as_adk_skill(skill: SkillDocument, name: str) -> Skill:
    """`name` is one of `adk_names`."""
    files = read_all_files(skill)
    fields = _typed_fields(files.pop(SKILL_FILE))
    return Skill(
        frontmatter=_front_matter(skill, name, fields),
        instructions=skill.body.strip(),
        resources=_resources(files),
    )


def adk_names(names: Collection[str]) -> dict[str, str]:
    """google-adk uses a name as a folder's. So each passes its check, and no two are the same."""
    given = {name: name for name in names if _is_safe(name)}
    taken = set(given)
    for name in sorted(set(names) - taken):
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        words = re.findall("[a-z0-9]+", plain[:55])
        slug = "-".join(words)
        if slug in taken or not _is_safe(slug):
            mark = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
            slug = "-".join([*(words or ["skill"]), mark])
        given[name] = slug
        taken.add(slug)
    return given


def _is_safe(name: str) -> bool:
    return is_spec_name(name) and is_folder_name(name)


def _typed_fields(skill_file: bytes) -> dict[str, Any]:
    """Our parser keeps every scalar as text. The keys stay those that it, and so a review, read."""
    front = parse_front_matter(skill_file)  # refuses aliases and deep nesting
    header = skill_file.decode("utf-8-sig").removesuffix(front.body)
    try:
        typed = next(yaml.load_all(header, Loader=yaml.CSafeLoader))
    except (yaml.YAMLError, ValueError):  # google-adk's loader would refuse the whole skill
        typed = {}
    fields = _with_types(front.fields, typed)
    fields["metadata"] = _with_types(front.fields.get("metadata"), fields.get("metadata"))
    return fields


def _with_types(texts: object, typed: object) -> dict[str, Any]:
    if not isinstance(texts, Mapping):
        return {}
    values = typed if isinstance(typed, Mapping) else {}
    return {key: values.get(key, text) for key, text in texts.items()}


def _front_matter(skill: SkillDocument, name: str, fields: Mapping[str, Any]) -> Frontmatter:
    metadata = dict(fields["metadata"])
    if "adk_inject_state" in metadata:  # the spec wants it quoted, and google-adk a boolean
        metadata["adk_inject_state"] = str(metadata["adk_inject_state"]).lower() == "true"
    if not isinstance(metadata.get("adk_additional_tools", []), list):
        del metadata["adk_additional_tools"]
    values = {
        **fields,
        "name": name,
        "description": skill.description,
        "allowed_tools": " ".join(skill.allowed_tools) or None,
        "metadata": metadata,
    }
    values.pop("allowed-tools", None)
    for key in ("license", "compatibility"):
        text = skill.front_matter.get(key)
        values[key] = text if text and isinstance(text, str) else None
    # Only the name is validated: a long description is no reason to lose a reviewed skill.
    return Frontmatter(name=name, description=name).model_copy(update=values)


def _resources(files: Mapping[str, bytes]) -> Resources:
    """google-adk has three folders, and scripts of text only. Other files become references."""
    references: dict[str, str | bytes] = {}
    assets: dict[str, str | bytes] = {}
    scripts: dict[str, Script] = {}
    others: dict[str, str | bytes] = {}
    for path, data in files.items():
        folder, _, rest = path.partition("/")
        content = _text_if_utf8(data)
        if rest and folder == "references":
            references[rest] = content
        elif rest and folder == "assets":
            assets[rest] = content
        elif rest and folder == "scripts" and isinstance(content, str):
            scripts[rest] = Script(src=content)
        else:
            others[path] = content
    prefix = _free_prefix(others, references)
    references |= {prefix + path: content for path, content in others.items()}
    return Resources(references=references, assets=assets, scripts=scripts)


def _free_prefix(paths: Collection[str], present: Collection[str]) -> str:
    """None, or a folder that keeps the paths apart from those present."""
    taken = {fold(path.partition("/")[0]) for path in present}
    if taken.isdisjoint(fold(path.partition("/")[0]) for path in paths):
        return ""
    folder = "_"
    while folder in taken:
        folder += "_"
    return f"{folder}/"


def _text_if_utf8(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data
