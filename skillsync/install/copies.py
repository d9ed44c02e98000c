"""Words a message once for all the copies of a skill, which has one in each of its targets."""

from collections.abc import Iterable, Mapping, Sequence

from skillsync.errors import short_list


def also_in(labels: Iterable[str]) -> str:
    """Return the ending for a message about the first of these folders. It names the others."""
    others = list(labels)[1:]
    return f" (also {short_list(others)})" if others else ""


def merge_lines(lines_by_label: Mapping[str, Sequence[str]]) -> list[str]:
    """Return each line once. One that holds for only some of the folders says for which."""
    labels_by_line: dict[str, list[str]] = {}
    for label, lines in lines_by_label.items():
        for line in dict.fromkeys(lines):
            labels_by_line.setdefault(line, []).append(label)
    merged = []
    for line, labels in labels_by_line.items():
        is_everywhere = len(labels) == len(lines_by_label)
        merged.append(line if is_everywhere else f"{line} (in {short_list(labels)})")
    return merged
