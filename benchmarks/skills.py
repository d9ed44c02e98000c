"""Seeded skills in the shapes of real ones, and the check that a tool installed them."""

import io
import itertools
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random

from benchmarks.sandbox import Failure

Files = dict[str, bytes]
Skills = dict[str, Files]

# Files per skill. A few skills hold most of a collection's files.
_COLLECTION = (1, 2, 2, 2, 4, 6, 6, 7, 10, 13, 54, 59, 61, 81, 83)
_COLLECTION_BYTES = 10_600_000
_SMALL = (1,) * 11 + (2, 2, 3, 3, 4, 5, 7, 12, 20)  # median 1, 95th percentile 12

_SYLLABLES = [consonant + vowel for consonant in "bcdfghlmnprstv" for vowel in "aeiou"]
_WORDS = ["".join(Random(n).choices(_SYLLABLES, k=1 + n % 4)) for n in range(2000)]
# Zipf's law, under which this text deflates about as well as prose does.
_FREQUENCIES = list(itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_TEXT_PATHS = ("references/topic-{}.md", "scripts/step_{}.py", "schemas/v1/part-{}.xml")


@cache
def collection() -> Skills:
    """15 skills, 391 files, 10.6 MB. One file in six is incompressible: half of the bytes."""
    random = Random("collection")
    skills = {f"large-{n:02}": _skill(random, f"large-{n:02}") for n in range(len(_COLLECTION))}
    owners = [
        name for name, count in zip(skills, _COLLECTION, strict=True) for _ in range(1, count)
    ]
    weights = [random.lognormvariate(0, 0.9) * (1 if n % 6 else 5) for n in range(len(owners))]
    unit = (_COLLECTION_BYTES - total_bytes(skills)) / sum(weights)
    for n, (name, weight) in enumerate(zip(owners, weights, strict=True)):
        size = round(weight * unit)
        if n % 6:
            skills[name][_TEXT_PATHS[n % 3].format(n)] = _text(random, size)
        else:
            skills[name][f"assets/font-{n}.ttf"] = random.randbytes(size)
    return skills


@cache
def small(count: int) -> Skills:
    """The median skill is one file of about 9 KB."""
    random = Random("small")
    skills = {}
    for n, file_count in zip(range(count), itertools.cycle(_SMALL)):
        name = f"small-{n:04}"
        skills[name] = _skill(random, name)
        for extra in range(1, file_count):
            size = round(3000 * random.lognormvariate(0, 0.7))
            skills[name][_TEXT_PATHS[extra % 3].format(extra)] = _text(random, size)
    return skills


def heavy(count: int, size: int) -> Iterator[tuple[str, Files]]:
    """Incompressible skills, one at a time."""
    random = Random("heavy")
    for n in range(count):
        name = f"heavy-{n:03}"
        yield name, {**_skill(random, name), "assets/data.bin": random.randbytes(size)}


def source_code(count: int) -> Files:
    """The rest of a repository: files of about 2 KB, 20 to a folder."""
    random = Random("source")
    return {
        f"src/package-{n // 400}/module-{n // 20}/file_{n}.py": _text(random, 2000)
        for n in range(count)
    }


def revised(skills: Skills) -> Skills:
    addition = b"\nCheck the result twice.\n"
    return {name: {**f, "SKILL.md": f["SKILL.md"] + addition} for name, f in skills.items()}


def split(skills: Skills, parts: int) -> list[Skills]:
    items, share = list(skills.items()), len(skills) // parts
    return [dict(items[start : start + share]) for start in range(0, len(items), share)]


def repository_files(skills: Skills) -> Files:
    return {f"skills/{name}/{path}": data for name, f in skills.items() for path, data in f.items()}


def total_bytes(skills: Skills) -> int:
    return sum(len(data) for files in skills.values() for data in files.values())


def describe(skills: Skills) -> str:
    files = sum(map(len, skills.values()))
    return f"{len(skills):,} skills, {files:,} files, {total_bytes(skills) / 1e6:.1f} MB"


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return buffer.getvalue()


def count_altered(target: Path, skills: Skills) -> int:
    """How many installed files differ from their source. A missing one is a failure."""
    expected = {
        target / name / path: data for name, f in skills.items() for path, data in f.items()
    }
    if missing := sum(not path.is_file() for path in expected):
        raise Failure(f"installed only {len(expected) - missing} of {len(expected)} files")
    return sum(path.read_bytes() != data for path, data in expected.items())


def require_exact(target: Path, skills: Skills) -> None:
    if altered := count_altered(target, skills):
        raise Failure(f"installed {altered} files with the wrong bytes")


def _skill(random: Random, name: str) -> Files:
    description = " ".join(random.choices(_WORDS, k=30))
    front = f"---\nname: {name}\ndescription: Use for {description}.\n---\n\n".encode()
    return {"SKILL.md": front + _text(random, round(6000 * random.lognormvariate(0, 0.5)))}


def _text(random: Random, size: int) -> bytes:
    lines = []
    while size > 0:
        line = " ".join(random.choices(_WORDS, cum_weights=_FREQUENCIES, k=12))[: size - 1] + "\n"
        lines.append(line)
        size -= len(line)
    return "".join(lines).encode()
