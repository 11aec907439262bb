import itertools

import pytest

from streamfeat._base.dotted import ABSENT, find, flattened


@pytest.mark.parametrize("name", ["log", "log.level", "text.x", "tags.0", "", ".", 3])
def test_a_name_that_leads_nowhere_is_absent(name):
    assert find({"text": "a", "tags": ["b"], "log.": {"level": 1}}, name) is ABSENT


def test_null_is_a_value():
    assert find({"log": {"message": None}}, "log.message") is None


@pytest.mark.parametrize("n", [2, 3])
def test_the_key_spelled_most_nearly_so_wins_in_any_order(n):
    ways = [("a", {"b": {"c": 1}}), ("a.b", {"c": 2}), ("a.b.c", 3)][:n]
    for items in itertools.permutations(ways):
        assert find(dict(items), "a.b.c") == n
        assert flattened(dict(items)) == {"a.b.c": n}


def test_flattening_keeps_lists_and_keys_that_are_not_text():
    assert flattened({1: 2, "a": {"b": [{"c": 1}], "d": {}}}) == {1: 2, "a.b": [{"c": 1}]}


def test_a_record_that_holds_itself_is_refused():
    record = {}
    record["a"] = record
    with pytest.raises(ValueError, match=r"nested key .* is longer than"):
        flattened(record)


def test_a_long_key_over_many_others_is_refused():
    assert flattened({"k" * 999: {"a": 1}, "l" * 5000: 2}) == {"k" * 999 + ".a": 1, "l" * 5000: 2}
    with pytest.raises(ValueError, match="longer than 1,000"):
        flattened({"k" * 600: {"k" * 600: {"a": 1}}})
