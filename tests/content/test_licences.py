"""A licence is read for certain, or is unknown."""

import textwrap

import pytest
from identify.vendor.licenses import LICENSES

from skillsync.content.licences import PROPRIETARY, LicenceFiles, is_licence, is_permitted
from tests.support.skills import licence_text

MIT, APACHE, BSD = (licence_text(id).decode() for id in ("MIT", "Apache-2.0", "BSD-3-Clause"))
END = "END OF TERMS AND CONDITIONS"


def of_text(text):
    return LicenceFiles("", {"LICENSE": text.encode()}).licence


def test_every_known_text_is_itself():
    assert [of_text(text) for _, text in LICENSES] == [id for id, _ in LICENSES]


@pytest.mark.parametrize(
    ("text", "licence"),
    [
        ("\ufeff" + MIT.replace("\n", "\r\n"), "MIT"),
        (MIT.replace("MIT License", "# The MIT Licence (MIT)").replace('"', "\u201d"), "MIT"),
        ("© 2026 Acme\n\n" + textwrap.fill(MIT[MIT.index("Permission") :], 40), "MIT"),
        (MIT + "\n" * 200_000, "MIT"),
        (APACHE.partition(END)[0], "Apache-2.0"),
        (APACHE.replace("[yyyy] [name of copyright owner]", "2026 Acme"), "Apache-2.0"),
        (BSD.replace("of the copyright holder nor", "of Acme, Inc. nor"), "BSD-3-Clause"),
        (MIT + "\nNot for commercial use.\n", ""),
        (MIT.replace("MIT License", "MIT License (non-commercial)"), ""),
        (MIT.replace("and/or sell", "but not sell"), ""),
        (APACHE + "\nYou may not sell it.\n", ""),
        ("The docs only are under this:\n" + MIT, ""),
        (MIT[:600], ""),
        ("", ""),
    ],
    ids=range(14),
)
def test_layout_and_owners_do_not_count_and_any_other_word_does(text, licence):
    assert of_text(text) == licence


@pytest.mark.parametrize(
    ("stated", "licence"),
    [
        ("mit", "MIT"),
        ("Apache License, Version 2.0", "Apache-2.0"),
        ("MIT. See LICENSE", "MIT"),
        ("mit or apache-2.0", "MIT OR Apache-2.0"),
        ("Proprietary. LICENSE.txt has complete terms", PROPRIETARY),
        ("Complete terms in LICENSE.txt", "ISC"),
        ("", "ISC"),
        ("BSD", ""),
        ("UNLICENSED", ""),
        ("Internal use only, see LICENSE", ""),
        ("MIT, but not for resale", ""),
        ("(" * 5000 + "MIT OR ISC", ""),
    ],
    ids=range(12),
)
def test_the_front_matter_decides_unless_it_only_points_to_a_file(stated, licence):
    assert LicenceFiles(stated, {"../LICENSE": licence_text("ISC")}).licence == licence


def test_several_files_all_count():
    both = {"LICENSE-MIT": MIT.encode(), "LICENSE-APACHE": APACHE.encode(), "NOTICE": b"Ours."}
    assert LicenceFiles("", both).licence == "Apache-2.0 AND MIT"
    assert LicenceFiles("", {**both, "LICENSE-DATA": b"Ours."}).licence == ""


def test_which_files_hold_one():
    names = ["LICENSE", "licence.md", "UNLICENSE", "LICENSE_MIT", "COPYING.LIB", "LICENSE-2.0.txt"]
    others = ["license.py", "licenses.md", "docs/LICENSE", "license-check.sh"]
    assert list(filter(is_licence, names + others)) == names


@pytest.mark.parametrize(
    ("licence", "is_allowed"),
    [
        ("MIT OR AGPL-3.0-only", True),
        ("MIT AND AGPL-3.0-only", False),
        ("(ISC OR MIT) AND GPL-3.0", True),
        ("MIT WITH LLVM-exception", False),
        ("MIT-0", False),
        ("", False),
        ("MIT OR (", False),
        ("()", False),
        ("AND", False),
    ],
)
def test_expressions_are_compared_as_spdx(licence, is_allowed):
    assert is_permitted(licence, ["MIT", "GPL-3.0-only"]) == is_allowed
