"""Ignore rules with many stars."""

from hypothesis import given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from executors.listing import Listings, _spec


def test_a_rule_with_many_stars_is_matched(tmp_path):
    (tmp_path / ".gitignore").write_text(f"{'*a' * 20}b\n{'*' * 30}c\n")
    private = [Listings(tmp_path).is_private("a" * 100 + last) for last in "abc"]
    assert private == [False, True, True]


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from([*"**ab./?", "[ab]", r"\*"]), min_size=1, max_size=7).map("".join),
    st.text("ab./*", min_size=1, max_size=7),
)
def test_rules_match_as_they_do_unchanged(rule, path):
    assert _spec(rule).match_file(path) == GitIgnoreSpec.from_lines([rule]).match_file(path)
