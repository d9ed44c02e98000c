"""The skills of a local clone, to time beside the generated ones."""

import io
import subprocess
import tarfile
from collections.abc import Collection
from pathlib import Path

from benchmarks.sandbox import Failure
from benchmarks.skills import Skills


def read(clone: Path, without: Collection[str]) -> Skills:
    """Each folder of `skills/` at HEAD that is a skill. Links and file modes are left out."""
    archive = subprocess.run(["git", "-C", clone, "archive", "HEAD:skills"], capture_output=True)
    if archive.returncode:
        raise Failure(f"could not read skills/ of {clone}: {archive.stderr.decode().strip()}")
    folders: Skills = {}
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        for member in tar:
            name, _, path = member.name.partition("/")
            if member.isfile():
                folders.setdefault(name, {})[path] = tar.extractfile(member).read()

    for name in without:
        if folders.pop(name, None) is None:
            raise Failure(f"{clone} has no skills/{name}")
    skills = {name: files for name, files in folders.items() if "SKILL.md" in files}
    if not skills:
        raise Failure(f"{clone} has no skills/*/SKILL.md")
    return skills
