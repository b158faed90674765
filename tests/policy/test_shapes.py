import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.shapes import PAID, Kind, Record, Shape, outline, shapes_of

SITE = "https://a.example"
TARGETS = st.text("/?&=-a12%.", max_size=15).map(lambda text: f"{SITE}/{text}")


@pytest.mark.parametrize(
    ("link", "found_on", "shapes"),
    [
        ("/news/a?skin=red", "/news/a", {"view /news/*?skin"}),
        ("/news/a/plain/", "/news/a/", {"view /news/*/plain"}),
        ("/cite.php?what=a", "/news/a", {"query /cite.php?what"}),
        ("/shop?a=1&b=2", "/shop?a=1", {"view /*?b", "facets /shop?(filters)"}),
        ("/cal/2027/03/", "/", {"series /cal/N/N/"}),
        ("/list?cat=bees&page=3", "/", {"series /list?cat=bees&page"}),
        ("/page/2?skin=red", "/page/2", {"series /page/N?skin=red", "view /page/*?skin"}),
        ("/p2027", "/p2026", set()),
        ("/item/202745", "/", set()),
        ("/news/a?id=3", "/news/a", set()),
        ("/news/a/fr", "/news/a", set()),
        ("/news/b", "/news/a", set()),
        ("/2027/03/04/a-story", "/", set()),
        ("/view?id=2027", "/view?id=2026", set()),
    ],
)
def test_shapes(link, found_on, shapes):
    assert {f"{shape.kind} {shape.name}" for shape in shapes_of(SITE + link, SITE + found_on, None)} == shapes


@pytest.mark.parametrize(("kind", "gives_up_again"), [(Kind.VIEW, False), (Kind.QUERY, False), (Kind.SERIES, True)])
def test_a_view_that_has_once_paid_is_never_given_up(kind, gives_up_again):
    record = PAID
    for _ in range(100):
        record = record.after_dull(Shape(kind, "any"))
    assert record.is_given_up(kind) == gives_up_again


def test_each_value_gets_a_try_until_very_many_have_failed():
    shapes = [Shape(Kind.VIEW, "any", frozenset([f"skin={number}"])) for number in range(20)]
    record = Record()
    covered = []
    for shape in shapes:
        covered.append(record.covers(shape))
        record = record.after_dull(shape)
        assert record.covers(shape)
    assert covered == [False] * 15 + [True] * 5


@settings(derandomize=True, max_examples=300)
@given(TARGETS, TARGETS, st.sampled_from([None, *Kind]))
def test_any_link_has_at_most_one_shape_of_each_kind(link, found_on, was):
    kinds = [shape.kind for shape in shapes_of(link, found_on, was)]
    assert len(kinds) == len(set(kinds))
    assert outline(link).startswith("/")
