from skillsync.resolve.moves import find_similar

TEA = "Warm the pot, add one spoon of leaves for each cup, pour, and wait four minutes."
JAM = "Boil the fruit with its weight in sugar until a drop sets on a cold plate."
LICENCE = " ".join(f"clause {n} applies" for n in range(50))


def test_a_rewrite_is_found_and_an_unrelated_text_is_not():
    new = {"other": "Knead and bake.", "chai": f"{TEA} Add milk.", "half": TEA[:45]}
    assert find_similar({"tea": TEA, "jam": JAM}, new.items()) == {
        "tea": ["chai", "half"],
        "jam": [],
    }


def test_what_many_texts_share_counts_for_nothing():
    old = {f"old{n}": f"{LICENCE} word{n} of{n} its{n} own{n}" for n in range(20)}
    new = {"boilerplate": LICENCE, "renamed": old["old7"]}
    assert {key: x for key, x in find_similar(old, new.items()).items() if x} == {
        "old7": ["renamed"]
    }


def test_empty_texts_match_nothing():
    assert find_similar({"a": ""}, [("b", "")]) == {"a": []}
