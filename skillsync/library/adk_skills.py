"""Converts skills to google-adk's `Skill`. Needs the `adk` extra.

The result is what google-adk's own loader gives, except that no file is left out.
"""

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
    """Convert one skill. `name` must come from `adk_names`."""
    files = read_all_files(skill)
    fields = _typed_fields(files.pop(SKILL_FILE))
    return Skill(
        frontmatter=_front_matter(skill, name, fields),
        instructions=skill.body.strip(),
        resources=_resources(files),
    )


def adk_names(names: Collection[str]) -> dict[str, str]:
    """Map each name to a unique one that google-adk accepts, since it uses it as a folder name."""
    mapping = {name: name for name in names if _is_safe(name)}
    taken = set(mapping)
    for name in sorted(set(names) - taken):
        ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        words = re.findall("[a-z0-9]+", ascii_name[:55])
        slug = "-".join(words)
        if slug in taken or not _is_safe(slug):
            suffix = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
            slug = "-".join([*(words or ["skill"]), suffix])
        mapping[name] = slug
        taken.add(slug)
    return mapping


def _is_safe(name: str) -> bool:
    return is_spec_name(name) and is_folder_name(name)


def _typed_fields(skill_file: bytes) -> dict[str, Any]:
    """Return the front matter with YAML's types, where our parser keeps every scalar as text.

    The keys stay those that our parser read, because they are what a review showed.
    """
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
    """Return a folder to put `paths` in so that they do not clash with `present`, or ""."""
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
