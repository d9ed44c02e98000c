"""SPDX's matching guidelines: what may differ in a copy of a licence, and what may not."""

import re
import textwrap

import pytest

from skillsync.content.licences import LicenceFiles
from tests.support.skills import licence_text, skill

MIT, APACHE, BSD, ISC = "MIT", "Apache-2.0", "BSD-3-Clause", "ISC"
RESTRICTION = "Not for commercial use."


def licence_of(text):
    return LicenceFiles("", {"LICENSE": text.encode()}).licence


def edited(licence, pattern, replacement):
    text, count = re.subn(pattern.replace(" ", r"\s+"), replacement, licence_text(licence).decode())
    assert count
    return text


@pytest.mark.parametrize(
    ("licence", "pattern", "replacement"),
    [
        (APACHE, "(to|by) Licensor", r"\1 the Licensor"),
        (APACHE, r"\(([a-d])\) ", "* "),
        (APACHE, r"(\d)\. ", r"### (\1) "),
        (APACHE, "authorized", "authorised"),
        (APACHE, "copyright owner", "copyright holder"),
        (APACHE, r"(?s)\A.*?DISTRIBUTION", ""),
        (APACHE, r"(?s)APPENDIX.*archives\.", ""),
        (APACHE, r"(?s)\A.*archives\.", ""),
        (APACHE, r"(?s)\A(.*)APPENDIX.*archives\.(.*)", r"\2\1"),
        (MIT, "sublicense", "sub-licence"),
        (MIT, "NONINFRINGEMENT", "NON-INFRINGEMENT"),
        (MIT, "MERCHANTABILITY", "MERCHANTIBILITY"),
        (MIT, "notice and this", "notice & this"),
        (MIT, "THE AUTHORS OR COPYRIGHT HOLDERS", "ACME, INC."),
        (MIT, "notice shall", "notice (including the next paragraph) shall"),
        (MIT, "MIT License", "This software is released under the MIT license:"),
        (MIT, "Copyright .*", "Portions COPYRIGHT (C) 2026 A. Jo <no-reply@example.com>"),
        (MIT, "(?m)^", " * "),
        (BSD, r"(?m)^(\d\.|\*) ", "ii) "),
        (BSD, "THE COPYRIGHT HOLDERS? (AND|OR) CONTRIBUTORS", "THE REGENTS"),
        (BSD, "(?s)Neither.*?may", "The name of the author may not"),
        (BSD, "EXPRESS ", "EXPRESSED "),
        (ISC, "and/or", "and"),
        (ISC, "THE AUTHOR", "ACME"),
        ("GPL-2.0", "51 Franklin.*USA", "59 Temple Place, Suite 330, Boston, MA 02111-1307 USA"),
        ("GPL-3.0", "<one line to give.*", "Tea brews leaves."),
        ("Unlicense", "For more information.*", ""),
        ("CC0-1.0", r"\A", "Creative Commons "),
        ("CC-BY-4.0", "(?s)Creative Commons is not a party.*", ""),
    ],
)
def test_what_may_differ(licence, pattern, replacement):
    text = edited(licence, pattern, replacement)
    assert licence_of(text) == licence
    assert licence_of(f"{text}\n{RESTRICTION}") == licence_of(f"{RESTRICTION}\n{text}") == ""


@pytest.mark.parametrize("width", [40, 61, 100_000])
@pytest.mark.parametrize("licence", [APACHE, "GPL-3.0", "MPL-2.0", "CC0-1.0"])
def test_lines_may_break_anywhere(licence, width):
    paragraphs = licence_text(licence).decode().partition("END OF TERMS")[0].split("\n\n")
    filled = [part if "(C)" in part else textwrap.fill(part, width) for part in paragraphs]
    assert licence_of("\n\n".join(filled)) == licence


@pytest.mark.parametrize(
    ("licence", "pattern", "replacement"),
    [
        (MIT, "Copyright .*", f"Copyright 2026 Acme. {RESTRICTION}"),
        (MIT, r"\Z", "Copyright holder forbids resale."),
        (MIT, "Copyright .*", "© Acme. Military applications are banned."),
        (MIT, r"\Z", "N O N - C O M M E R C I A L"),
        (MIT, "COPYRIGHT HOLDERS", "ANYONE SELL IT, OR"),
        (MIT, "Software\\.", "Software. The Software shall be used for Good, not Evil."),
        (BSD, "the copyright holder nor", "Acme (military use is prohibited) nor"),
        (APACHE, "irrevocable", "revocable"),
        (APACHE, r"\(d\) If", "(d) You may not sell it. (e) If"),
        (APACHE, r"(?s)\A.*archives\.(.*)", r"\1 Commons Clause applies."),
        ("GPL-3.0", "30 days", "3 days"),
        ("GPL-3.0", "<one line to give.*", RESTRICTION),
        ("CC-BY-4.0", "Attribution 4", "Attribution-NonCommercial 4"),
    ],
)
def test_a_restriction_is_unknown_wherever_it_stands(licence, pattern, replacement):
    assert licence_of(edited(licence, pattern, replacement)) == ""


def test_mit_without_its_condition_is_mit_0():
    assert licence_of(edited(MIT, r"(?s), subject to.*?of the Software\.", ".")) == "MIT-0"


@pytest.mark.parametrize(
    ("text", "locked"),
    [
        (edited(APACHE, "to Licensor", "to the Licensor"), None),
        (edited(MIT, "Copyright .*", f"Copyright 2026 Acme. {RESTRICTION}"), MIT),
    ],
    ids=["unknown", "known"],
)
def test_a_lock_with_an_earlier_reading_still_holds(user, teammate, site, text, locked):
    site.publish("tea", skill(files={"LICENSE": text.encode()}))
    user("add", f"{site.url}/.well-known/agent-skills/index.json")
    if locked:
        user.edit("skills.lock", "\nsource = ", f'\nlicense = "{locked}"\nsource = ')
    else:
        user.edit("skills.lock", f'license = "{APACHE}"\n', "")
    user.hand_over(teammate)("install", "--locked")
    teammate("verify", "--strict", "--remote")
    teammate.leaves_alone("install")
