"""Finds text that a reviewer cannot see, and stays quiet on emoji and on real scripts."""

import re
from collections.abc import Iterator
from itertools import groupby

from skillsync.visible import code_points, is_invisible

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ALWAYS_HIDING = re.compile("[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
# The flags of England, Scotland and Wales are the only emoji that are spelt with tags.
_FLAGS = re.compile(
    "|".join(
        "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
        for region in ("gbeng", "gbsct", "gbwls")
    )
)
_EMOJI_GLUE = "\ufe0f\u200d"


def hidden_text(text: str) -> Iterator[str]:
    """Bidirectional controls, tag characters, and runs of characters that take no room."""
    if text.isascii():
        return
    for stretch in _NOT_ASCII.findall(_FLAGS.sub("\U0001f3f4", text)):
        for hidden, chars in groupby(stretch, is_invisible):
            run = "".join(chars)
            if hidden and (_ALWAYS_HIDING.search(run) or (len(run) > 1 and run != _EMOJI_GLUE)):
                yield code_points(run)
