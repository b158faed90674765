import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.referer import referer_for

FILE = "https://a.test/get.php?id=1"


@pytest.mark.parametrize(
    ("page", "url", "referer"),
    [
        ("https://a.test/p?n=1#top", FILE, "https://a.test/p?n=1"),
        ("http://www.a.test/p", FILE, "http://www.a.test/p"),
        ("https://a.test/p", "http://a.test/f", ""),
        ("https://b.test/p", FILE, ""),
        ("https://blog.a.test/p", FILE, ""),
        ("file:///home/me/p.html", FILE, ""),
        ("https://me:pw@a.test/p?n=1&api_key=s3cret", FILE, "https://a.test/p?n=1"),
        ("https://a.test/" + "p" * 5000, FILE, "https://a.test/"),
    ],
    ids=lambda text: text[:40],
)
def test_what_is_sent(page, url, referer):
    assert referer_for(url, page) == referer


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["/p", "?n=1", "&n=2", ";token=s3cret", "?key=s3cret", "?u=x%3Fpassword%3Ds3cret"])))
def test_no_secret_is_sent(parts):
    referer = referer_for(FILE, "https://me:s3cret@a.test/" + "".join(parts))
    assert referer.startswith("https://a.test/")
    assert "s3cret" not in referer
