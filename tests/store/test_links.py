import pytest

from politespiders.policy.scope import Scope
from politespiders.store.links import LinkGraph
from politespiders.store.rows import Offer
from tests.support.rows import look, queued, settle, url


@pytest.fixture
def new_graph(collection, queue):
    def new(depth=0, **filters):
        graph = LinkGraph(collection, queue, Scope(depth, filters, False, ()))
        graph.seed([Offer(url(""))])
        return graph

    return new


def fetch(graph, path, *paths):
    graph.follow(settle(graph.queue, url(path), links=[link if ":" in link else url(link) for link in paths]))


def redirect(graph, path, target):
    graph.follow(settle(graph.queue, url(path), "redirected", target=target, links=()))


def walk(part):
    after = part(0)
    while after:
        after = part(after)


def test_a_shorter_path_reaches_further_without_a_fetch(collection, queue, new_graph):
    graph = new_graph(depth=4)
    fetch(graph, "", "slow", "a")
    for path, link in ("ab", "bc", "cd"):
        fetch(graph, path, link)
    assert look(queue, url("d"), "state, depth") == ("skipped", 5)
    fetch(graph, "slow", "c")
    assert look(queue, url("c"), "state, depth, parent") == ("fetched", 3, queue.key(url("slow")))
    assert (queued(queue), look(queue, url("d"), "depth"), collection.note("revision")) == (["d"], (4,), 1)


def test_other_arguments_are_applied_to_the_stored_links(queue, new_graph):
    fetch(new_graph(deny="secret"), "", "open", "secret", url("", "b.example"))
    assert (queued(queue), look(queue, url("", "b.example"))) == (["open"], ("skipped", "external"))
    graph = new_graph(deny="open")
    walk(graph.replay)
    walk(graph.narrow)
    assert (queued(queue), look(queue, url("open"))[0]) == (["secret"], "skipped")


def test_a_seed_that_moves_brings_in_its_new_home(queue, new_graph):
    graph = new_graph()
    graph.seed([Offer(url("other"))])
    fetch(graph, "other", url("docs/early", "b.example"), url("shop", "b.example"))
    redirect(graph, "", url("docs/", "b.example"))
    assert queued(queue, "b.example") == ["docs/", "docs/early"]


def test_a_cycle_of_redirects_is_followed_once_more_and_then_fails(queue, new_graph):
    graph = new_graph()
    redirect(graph, "", url("cookie"))
    redirect(graph, "cookie", url(""))
    assert queued(queue) == [""]
    redirect(graph, "", url("cookie"))
    assert (queued(queue), look(queue, url(""))) == ([], ("failed", "redirect_loop"))


def test_links_are_counted_for_a_budget(queue, new_graph):
    graph = new_graph()
    fetch(graph, "", "a", "rare", "popular")
    fetch(graph, "a", "popular")
    walk(graph.recount)
    assert queued(queue) == ["popular", "rare"]
