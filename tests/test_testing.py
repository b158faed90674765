from pathlib import Path

import pytest
from scrapy.http import HtmlResponse

from politespiders.policy.errors import InputError
from politespiders.readers.html.page import Page
from politespiders.testing import replay
from tests.support.job import AGENT
from tests.support.web import Answer

# betamax 0.9 still calls datetime.utcnow().
pytestmark = pytest.mark.filterwarnings("ignore:datetime.datetime.utcnow:DeprecationWarning")
CASSETTES = Path(__file__).parent / "support/cassettes"


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.setenv("POLITE_USER_AGENT", AGENT)
    monkeypatch.setenv("no_proxy", "*")


def test_the_demo_sites_front_page_is_parsed():
    response = replay("http://127.0.0.1:8765/index.html", CASSETTES / "demo_front")
    fields = Page(response.body, response.url).fields()
    assert fields["h1"] == response.css("h1::text").get() == "Demo Observatory"
    assert fields["text"].splitlines()[1:3] == ["A small site that exists to be crawled.", "News"]
    assert fields["links"][0] == "http://127.0.0.1:8765/news/index.html"


def test_recording_is_polite_and_a_replay_sends_nothing(new_site, tmp_path):
    site = new_site("User-agent: *\nCrawl-delay: 0.2")
    site["/"] = Answer(
        b"<p>caf\xe9", headers={"Content-Type": "text/html; charset=latin-1", "Set-Cookie": "id=hunter2"}
    )
    replay(site.url(), tmp_path / "new/front.json", record=True, delay=0)
    response = replay(site.url(), tmp_path / "new/front.json")
    assert isinstance(response, HtmlResponse)
    assert response.css("p::text").get() == "café"
    assert [(visit.path, visit.headers["user-agent"]) for visit in site.visits] == [
        ("/robots.txt", AGENT),
        ("/", AGENT),
    ]
    assert site.gaps[0] >= 0.2
    assert "hunter2" not in (tmp_path / "new/front.json").read_text()


@pytest.mark.parametrize(
    ("path", "record", "cause"),
    [("/", False, "no cassette"), ("/no", True, "does not allow"), ("/?token=1", True, "key")],
)
def test_what_is_not_recorded(new_site, tmp_path, path, record, cause):
    site = new_site("User-agent: *\nDisallow: /no")
    with pytest.raises(InputError, match=cause):
        replay(site.url(path), tmp_path / "x", record=record, delay=0)
    assert site.paths == []
