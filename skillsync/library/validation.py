"""Checks the skills on disk by the rules of an install, for `validate`."""

import os
import unicodedata
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import read_folder
from skillsync.content.frontmatter import read_front_matter
from skillsync.content.lint import Lint, LintKind
from skillsync.content.needs import Needs, find_needs
from skillsync.content.paths import RECEIPT_FILE, is_skill_file
from skillsync.content.tree import Tree
from skillsync.errors import SkillsyncError
from skillsync.formats.receipt import read_kept_paths
from skillsync.library.discovery import as_broken, files_by_folder
from skillsync.library.document import BrokenSkill, local_document


class ValidatedSkill(NamedTuple):
    """A skill that passed validation, with its warnings."""

    file: Path
    own_name: str
    lints: list[Lint]
    needs: Needs


def validate_skills(
    folders: Iterable[Path], broken: list[BrokenSkill]
) -> tuple[int, list[ValidatedSkill]]:
    """Check every copy of every skill by the rules of an install.

    Returns how many were found, and those that passed. The others are appended to `broken`.
    """
    files, valid = list(chain.from_iterable(files_by_folder(folders, broken))), []
    for file in files:
        try:
            valid.append(_validate_skill(file))
        except (SkillsyncError, OSError) as error:
            broken.append(as_broken(file, error))
    return len(files), valid


def _validate_skill(file: Path) -> ValidatedSkill:
    if not is_skill_file(file.name):
        lints = [*read_front_matter(file).lints, Lint(LintKind.LOOSE_FILE)]
        return ValidatedSkill(file, local_document(file).name, lints, {})
    folder = file.parent
    tree = Tree.check(read_folder(folder, read_kept_paths(folder)).without_clutter())
    if tree.front.new_pin_error and not os.path.lexists(folder / RECEIPT_FILE):
        raise tree.front.new_pin_error  # `add` would refuse it; an older lock may still pin it
    name = tree.front.name or folder.name
    lints = [lint for lint in tree.lints if lint.kind is not LintKind.FILES_DROPPED]
    if file.name == "skill.md":  # the spec allows this one
        lints.remove(Lint(LintKind.SKILL_FILE_CASE))
    if unicodedata.normalize("NFKC", name) != unicodedata.normalize("NFKC", folder.name):
        lints.append(Lint(LintKind.NAME_DIFFERS_FROM_FOLDER, name))
    return ValidatedSkill(file, name, lints, find_needs(tree.files))
