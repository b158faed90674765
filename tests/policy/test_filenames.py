import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.filenames import (
    MAX_STEM_BYTES,
    distinct_stem,
    safe_stem,
    stem_for_url,
    stem_from_site,
    stem_key,
)


@pytest.mark.parametrize("name", ["007", "a", "Müller-2020", "論文 1", "2101.12345", "console"])
def test_plain_ids_stay(name):
    assert safe_stem(name) == name


@pytest.mark.parametrize(
    ("text", "stem"),
    [
        ("../up", "_up"),
        ("C:\\x", "C__x"),
        ("-rf", "rf"),
        ("NUL", "_NUL"),
        ("com1 .x", "_com1 .x"),
        ("a\u202efdp\n.", "a_fdp_"),
        ("\ud800", "_"),
        ("..", "file"),
        ("é" * 500, "é" * 60),
    ],
)
def test_unsafe_ids(text, stem):
    assert safe_stem(text) == stem


@settings(derandomize=True)
@given(st.text(max_size=200) | st.text("./\\- con"))
def test_any_text_gives_a_safe_stem(text):
    stem = safe_stem(text)
    assert 0 < len(stem.encode()) <= MAX_STEM_BYTES
    assert stem.isprintable()
    assert not set(stem) & set('<>:"/\\|?*')
    assert stem[0] not in ".- "
    assert stem[-1] not in ". "
    assert safe_stem(stem) == stem


@pytest.mark.parametrize(
    ("url", "stem"),
    [
        ("https://doi.org/10.1234/a%2Fb.zip?key=secret", "10.1234_a_b.zip"),
        ("https://example.org/x/My%20Report.PDF#page=2", "My Report"),
        ("https://example.org/pdf/2101.12345", "2101.12345"),
        ("https://example.org/data.tar.gz", "data.tar"),
        ("https://example.org/get;jsessionid=secret?next=/secret.pdf", "get"),
        ("https://example.org/papers/", "papers"),
        ("https://me:secret@example.org/?key=secret", "example.org"),
    ],
)
def test_stems_from_urls(url, stem):
    assert stem_for_url(url) == stem


@pytest.mark.parametrize(("one", "other"), [("Paper", "paper"), ("É", "e\u0301"), ("ß", "SS"), ("ı", "I")])
def test_stems_that_a_disk_takes_for_one(one, other):
    assert stem_key(one) == stem_key(other) != stem_key(one + "2")


def test_a_distinct_stem_depends_on_the_url_alone():
    stems = [distinct_stem("a", f"https://example.org/{n}") for n in (1, 2, 1)]
    assert stems[0] == stems[2] != stems[1]
    assert stems[0].startswith("a-")


@settings(derandomize=True)
@given(st.text() | st.lists(st.sampled_from(["..", "/", "\\", "nul", ".pdf", " ", "a", "\0"])).map("".join))
def test_a_name_from_a_site_is_as_safe_as_any(name):
    stem = stem_from_site("https://a.test/fetch.php?id=1", name)
    assert not stem or stem == safe_stem(stem)
    assert not stem_from_site("https://doi.org/10.1234/5", name)
