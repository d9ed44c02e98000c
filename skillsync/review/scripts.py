"""Makes the findings on a skill's new and changed scripts.

A new script or a change of code is always high. Further findings say what the script can newly
do, so the level does not depend on the searches finding that.
"""

from collections.abc import Collection, Iterator, Mapping

from skillsync.limits import KIB, MIB
from skillsync.review.files import Side, as_text, is_data, is_script, is_text
from skillsync.review.model import Finding

MAX_SCRIPT = 512 * KIB  # a larger script is not searched for what it can do
MAX_SCRIPTS = 4 * MIB  # of one skill's scripts together, old and new


def script_findings(
    name: str, old: Side, new: Side, paths: Collection[str], renames: Mapping[str, str]
) -> Iterator[Finding]:
    """`paths` are the new, changed and removed files, but not those that were only renamed."""
    edited = {path for path in paths if path in new.listing.files}
    made_executable = set()
    for path in new.listing.executable:
        if path not in old.listing.executable and path not in renames:
            made_executable.add(path)

    scripts = {}  # what to call each edited one
    for path in sorted(edited | made_executable):
        head = new.head(path)
        is_a_script = is_script(path, head)
        if not is_a_script and path not in new.listing.executable:
            continue
        if not is_a_script and head is not None and is_data(path):
            if path in made_executable:
                yield Finding("low", "mode", name, "executable, but not a script:", path, path)
        elif path not in edited:
            yield Finding("high", "script", name, "made executable", path, path)
        else:
            scripts[path] = "script" if is_a_script else "executable"
    if scripts:
        yield from _edit_findings(name, old, new, scripts)


def _edit_findings(
    name: str, old: Side, new: Side, scripts: Mapping[str, str]
) -> Iterator[Finding]:
    from skillsync.review.code.comments import only_comments_changed
    from skillsync.review.code.search import use_findings

    budget = MAX_SCRIPTS
    uses: list[Finding] = []
    for path, noun in scripts.items():
        is_new = path not in old.listing.files
        label = f"{'new' if is_new else 'changed'} {noun}"
        finding = Finding("high", "script", name, label, path, path)
        limit = min(MAX_SCRIPT, max(budget, 0))
        before, after = old.read(path, limit + 1), new.read(path, limit + 1)
        if after is None or not is_text(path, after):
            yield finding
            continue
        if len(after) > limit:
            yield finding._replace(message=f"{label}, too large to search:")
            continue
        if before is None or len(before) > limit:
            before = b""  # so every use counts as new
        budget -= len(before) + len(after)
        is_executable = path in new.listing.executable
        is_comparable = bool(before) and (path in old.listing.executable or not is_executable)
        if is_comparable and only_comments_changed(path, before, after, is_executable):
            yield Finding(
                "low", "comments", name, "only comments or spacing changed in", path, path
            )
        else:
            yield finding
            uses += use_findings(name, path, as_text(before), as_text(after))
    yield from uses
