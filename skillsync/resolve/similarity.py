"""Tells which new text is a rewrite of which old one, in time linear in all the text. Pure."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise

_COMPARED = 20_000  # characters from the start of a text
_MOST_SHARERS = 8  # a phrase that more of the old texts have is boilerplate
_LEAST_SCORE = 0.25
_MOST_MATCHES = 3


def find_similar(old: Mapping[str, str], new: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """For each old text's key, those of the new texts that are most like it, best first.

    The score is the share of pairs of neighbouring words that two texts have in common. Of
    equally good ones, the earlier comes first.
    """
    sharers: dict[tuple[str, str], list[str]] = {}
    for key, text in old.items():
        for phrase in _phrases(text):
            sharers.setdefault(phrase, []).append(key)
    boilerplate = {phrase for phrase, keys in sharers.items() if len(keys) > _MOST_SHARERS}
    sizes = Counter(key for phrase in sharers.keys() - boilerplate for key in sharers[phrase])

    scores: dict[str, dict[str, float]] = {key: {} for key in old}
    for new_key, text in new:
        phrases = _phrases(text) - boilerplate
        shared = Counter(key for phrase in phrases for key in sharers.get(phrase, ()))
        for key, number in shared.items():
            if (score := 2 * number / (sizes[key] + len(phrases))) >= _LEAST_SCORE:
                scores[key][new_key] = score
    return {key: _best(found) for key, found in scores.items()}


def _best(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=lambda key: -scores[key])[:_MOST_MATCHES]


def _phrases(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+", text[:_COMPARED].lower())))
