"""Makes the findings on a skill's new and changed scripts."""

from collections.abc import Collection, Iterator, Mapping

from skillsync.review.files import Side, is_data, is_script
from skillsync.review.model import Finding


def script_findings(
    name: str, old: Side, new: Side, paths: Collection[str], renames: Mapping[str, str]
) -> Iterator[Finding]:
    """`paths` are the new, changed and removed files, but not those that were only renamed."""
    edited = {path for path in paths if path in new.listing.files}
    made_executable = set()
    for path in new.listing.executable:
        if path not in old.listing.executable and path not in renames:
            made_executable.add(path)

    for path in sorted(edited | made_executable):
        head = new.head(path)
        is_a_script = is_script(path, head)
        if not is_a_script and path not in new.listing.executable:
            continue
        if not is_a_script and head is not None and is_data(path):
            if path in made_executable:
                yield Finding("low", "mode", name, "executable, but no script:", path, path)
        elif path not in edited:
            yield Finding("high", "script", name, "made executable", path, path)
        else:
            noun = "script" if is_a_script else "executable"
            status = "changed" if path in old.listing.files else "new"
            yield Finding("high", "script", name, f"{status} {noun}", path, path)
