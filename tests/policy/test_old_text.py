import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.old_text import has_same_content

ARTICLE = ["Title", *(f"Paragraph {number}, which goes on for a while. " * 3 for number in range(3))]
LINKS = st.lists(st.sampled_from(["Home", "Recent", "March", "Next: Bees", "Title"]), max_size=5)


def same(old, new, before=("Home",), after=("Recent",), before_now=("News",), after_now=("April",)):
    old_text, text = "\n".join([*before, *old, *after]), "\n".join([*before_now, *new, *after_now])
    return has_same_content(old_text, text, "\n".join([*new, "An answer that a click unfolds"]))


@settings(derandomize=True, max_examples=200)
@given(LINKS, LINKS, LINKS, LINKS)
def test_whatever_happens_around_the_article_is_no_change(before, after, before_now, after_now):
    assert same(ARTICLE, ARTICLE, before, after, before_now, after_now)


@pytest.mark.parametrize("number", range(1, len(ARTICLE)))
def test_a_paragraph_that_is_added_edited_or_removed_is_one(number):
    without = ARTICLE[:number] + ARTICLE[number + 1 :]
    assert not same(without, ARTICLE)
    assert not same(ARTICLE, without)
    assert not same(ARTICLE, [*ARTICLE[:number], ARTICLE[number] + "More.", *ARTICLE[number + 1 :]])
