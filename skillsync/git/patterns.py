"""One exact path, as a pattern of git's ignore and attribute files."""

import re


def literal_pattern(path: str) -> str:
    """From the folder of the file that it stands in."""
    escaped = re.sub(r"[\\*?\[]| $", r"\\\g<0>", path)
    return "/" + re.sub(r"[\x00-\x1f]", "?", escaped)  # no pattern can hold a line break


def attribute_pattern(path: str) -> str:
    """There, a space ends a pattern unless it is in quotes."""
    pattern = literal_pattern(path)
    if " " not in pattern:
        return pattern
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", pattern) + '"'
