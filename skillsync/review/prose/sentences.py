"""Splits a page, or the comments of a script, into sentences.

A sentence is read as an agent reads it: across line ends, and after the line that introduces its
list. Sentences are cut to a fixed length, so the work on them is linear in any text.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from skillsync.review.files import has_text_name, is_prose
from skillsync.review.prose import grammar
from skillsync.review.prose.grammar import pattern

_MAX_LENGTH, _OVERLAP = 700, 250  # characters of one sentence, and of the cut between its parts
_UNRENDERED = ("comment", "styled")
_BREAK = "\x1e"  # between comments that have code between them


class Sentence(NamedTuple):
    text: str
    lead: str = ""  # the line that introduces its list or block
    form: str = ""  # "comment" or "styled", if a rendered page does not show it


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown"))


def only_comments(code: str) -> str:
    """Blank out all but the comments and docstrings, keeping the lines where they are."""
    parts, end = [], 0
    for comment in pattern(grammar.COMMENT).finditer(code):
        breaks = code.count("\n", end, comment.start())
        follows_comment = not code[end : comment.start()].strip()
        parts.append("\n" * breaks if follows_comment else "\n" * breaks + _BREAK)
        parts.append(pattern(r"(?m)^[ \t]*\*+(?: |\r?$)").sub("", comment[comment.lastindex or 0]))
        end = comment.end()
    return "".join(parts)


def split_sentences(
    path: str, text: str, first_line: int, is_code: bool
) -> tuple[list[int], list[Sentence]]:
    """Return the sentences of a file, and the line on which each starts."""
    numbers, sentences = [], []
    lead = heading = previous = ""
    is_page = is_code or is_prose(path) or not has_text_name(path)
    for number, lines, kind in _paragraphs(text, is_page, is_markdown(path)):
        if kind in ("text", "heading"):
            lead = previous = ""
        joined = " ".join(lines)
        starts = list(accumulate(len(line) + 1 for line in lines))
        part = ""
        for start, part in _parts(joined):
            numbers.append(first_line + number + bisect_right(starts, start))
            context = lead or (heading if kind in ("item", "code") else "")
            if kind != "heading" and pattern(grammar.REFERS_BACK).search(part):
                context = f"{context} {previous[-160:].rstrip('.')}." if previous else context
            sentences.append(Sentence(part, context, kind if kind in _UNRENDERED else ""))
            previous = "" if kind == "heading" or part.endswith(":") else part
        if kind == "heading":
            heading = f"{part[:80]}:" if pattern(grammar.WARNING_HEADING).search(part) else ""
        elif kind == "text" and part.rstrip("*_").endswith(":"):
            lead = part[-160:]
    return numbers, sentences


def _parts(paragraph: str) -> Iterator[tuple[int, str]]:
    """Yield each sentence with its offset. A long one is cut into parts that overlap."""
    start = 0
    ends = [end.end() for end in pattern(grammar.SENTENCE_END).finditer(paragraph)]
    for stop in (*ends, len(paragraph)):
        while stop - start > _MAX_LENGTH:
            yield start, paragraph[start : start + _MAX_LENGTH]
            start += _MAX_LENGTH - _OVERLAP
        if start < stop:
            yield start, paragraph[start:stop].rstrip()
        start = stop


def _paragraphs(
    text: str, is_page: bool, is_rendered: bool
) -> Iterator[tuple[int, list[str], str]]:
    """Yield each paragraph's first line from 0, its lines, and its kind."""
    lines: list[str] = []
    first, kind = 0, ""
    for number, line, line_kind, is_start in _lines(text, is_page, is_rendered):
        if kind == line_kind == "code" and lines:
            is_wrapped = pattern(grammar.CONTINUED).search(lines[-1][-60:])
            is_start |= line.startswith("|") or not is_wrapped
        continues = line_kind == kind or (kind, line_kind) == ("item", "text")
        if lines and (is_start or not line or not continues):
            yield first, [each.removesuffix("\\").rstrip() for each in lines], kind
            lines = []
        if line and not lines:
            first, kind = number, line_kind
        if line:
            lines.append(line)
    if lines:
        yield first, lines, kind


def _lines(text: str, is_page: bool, is_rendered: bool) -> Iterator[tuple[int, str, str, bool]]:
    """Yield each line's number, its text without markers, its kind, and whether it starts anew."""
    fence = closer = ""
    in_front_matter = text.startswith("---")
    marker_pattern, fence_pattern = pattern(grammar.MARKER), pattern(grammar.FENCE)
    for number, raw in enumerate(text.split("\n")):
        line = " ".join(raw.split())
        is_start = _BREAK in raw
        if line == "---":
            in_front_matter &= number == 0
            line = ""
        elif in_front_matter and (key := pattern(r"[\w-]+: ?(?:[>|][+-]?$)?").match(line)):
            line, is_start = line[key.end() :], True
        marker = marker_pattern.match(line)
        assert marker
        line = line[marker.end() :]
        ticks = None if closer else fence_pattern.match(line[:200])
        if ticks and (not fence or (line.startswith(fence) and len(line) == ticks.end())):
            fence = "" if fence else ticks[0]
            line, is_start = line[ticks.end() :].partition(" ")[2], True
        if fence or not is_page:
            yield number, line, "code", is_start or bool(marker["item"])
            continue
        kind = "heading" if marker["heading"] else "item" if marker["item"] else "text"
        if line.startswith("|"):
            kind = "item"
        is_start = is_start or kind != "text"
        if is_rendered and (closer or "<" in line or "[" in line or "phantom" in line):
            is_styled = closer or pattern(grammar.STYLED).search(line)
            is_comment = closer == "-->" or "<!--" in line or not is_styled
            shown, unrendered, closer = _take_unrendered(line, closer)
            if unrendered:
                if shown:
                    yield number, shown, kind, is_start
                line, kind = unrendered, "comment" if is_comment else "styled"
        yield number, line, kind, is_start


def _take_unrendered(line: str, closer: str) -> tuple[str, str, str]:
    """Return what a rendered page shows of a line, what it hides, and what would end the hiding."""
    shown, unrendered = [], []
    position = 0
    while position < len(line):
        if closer:
            end = line.find(closer, position)
            unrendered.append(line[position : end if end >= 0 else None])
            if end < 0:
                break
            position, closer = end + len(closer), ""
        elif opener := pattern(grammar.UNRENDERED).search(line, position):
            is_code_span = opener[0].startswith("`")
            shown.append(line[position : opener.end() if is_code_span else opener.start()])
            position = opener.end()
            if text := opener["text"] or opener["title"] or opener["phantom"]:
                unrendered.append(text)
            elif not is_code_span:
                tag = "details" if opener["untitled"] else opener["tag"] or opener["inert"]
                closer = f"</{tag}" if tag else "-->"
        else:
            shown.append(line[position:])
            break
    return "".join(shown).strip(" >"), " ".join(unrendered).strip(), closer
