import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.seeds import folder_of, places_of, seed_of_link

SEEDS = {
    "uni.example/lab/": "lab",
    "uni.example/club/": "club",
    "uni.example": "lab",
    "firm.example/": "firm",
    "firm.example/shop/": "shop",
    "firm.example": "firm",
    "charity.example/en/": "charity",
    "charity.example": "charity",
}


@pytest.mark.parametrize(
    ("page", "seed", "link", "wanted"),
    [
        ("uni.example/lab/", "lab", "uni.example/lab/people.html", "lab"),
        ("uni.example/lab/", "lab", "uni.example/club", "club"),
        ("uni.example/lab/", "lab", "uni.example/clubhouse", "lab"),
        ("uni.example/club/", "club", "uni.example/contact", "club"),
        ("uni.example/club/", "club", "news.uni.example/", "club"),
        ("uni.example/lab/", "lab", "www.firm.example/about", "firm"),
        ("uni.example/lab/", "lab", "blog.firm.example/", "firm"),
        ("uni.example/lab/", "lab", "charity.example/fr/", "charity"),
        ("uni.example/lab/", "lab", "elsewhere.example/", "lab"),
        ("firm.example/shop/a", "shop", "firm.example/about", "firm"),
        ("firm.example/page.php?id=2", "second in its folder", "firm.example/more.php", "second in its folder"),
    ],
)
def test_a_link_keeps_its_seed_unless_it_leads_to_anothers_place(page, seed, link, wanted):
    assert seed_of_link(places_of(f"https://{link}"), places_of(f"https://{page}"), seed, SEEDS) == wanted


@settings(derandomize=True, max_examples=200)
@given(st.text("a./?=", max_size=40))
def test_a_urls_places_run_from_its_own_folder_to_its_domain(path):
    url = f"https://www.b.example/{path}"
    *folders, site, top = places_of(url)
    assert (folders[0], folders[-1], site, top) == (folder_of(url), "b.example/", "b.example", "example")
    assert all(f"b.example/{path.partition('?')[0]}/".startswith(folder) for folder in folders)
    assert len(folders) <= 9
