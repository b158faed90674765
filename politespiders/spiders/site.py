"""`scrapy crawl site`: the pages of some sites, and the documents that they link to."""

import re
import shlex
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response

from politespiders.core.context import BodyPlace, RequestContext, context_of_answer
from politespiders.core.folder import RunFolder
from politespiders.core.parts import part
from politespiders.crawling.arguments import LIST_ARGUMENTS, Arguments, batches
from politespiders.crawling.pages import PageReader
from politespiders.crawling.parser_choice import PARSER_ARGUMENTS, ParserChoice, named_in
from politespiders.crawling.sitemaps import Sitemaps
from politespiders.crawling.verdict import Verdict
from politespiders.http.conditions import conditions_for
from politespiders.http.headers import redirect_target
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Failure, Kind, Reason
from politespiders.policy.filetypes import file_types
from politespiders.policy.purpose import Purpose
from politespiders.policy.redirects import too_long
from politespiders.policy.scope import FILTER_NAME, Scope, reach_of, rules_to_take
from politespiders.policy.urls import split_login
from politespiders.readers.lists.reading import Entry
from politespiders.readers.sitemaps import MAX_SITEMAP_BYTES, may_list_pages
from politespiders.spiders.documents import DocumentSpider
from politespiders.store import duplicates, lastmods, learning, refresh, reopen, seeds
from politespiders.store.budget import Budget
from politespiders.store.learning import Learning
from politespiders.store.links import LinkGraph
from politespiders.store.rows import NO_NOTES, Offer, Outcome, Result, Task, UrlNotes, UrlState

# Later runs keep these, and the filters.
_KEPT = ("depth", "scope", "external", "take", "sitemaps", "files", *PARSER_ARGUMENTS)
_RULES = 2  # the edition of the skip rules. The links of a collection with another are judged anew
_SEEDS_A_COMMIT = 20_000  # fewer would rewrite the same pages of the index more often; more would slow Ctrl-C
_PACKED_SITEMAP = re.compile(r"\.xml\.gz(?:\?|$)")  # which could be no page
_BARE = UrlNotes(bare=True)


class SiteSpider(DocumentSpider):
    name = "site"
    arguments = ("seeds", *LIST_ARGUMENTS, "allow", "deny", *_KEPT, "max_urls_per_host", "top_n", "refresh", "retry")

    def takes(self, name: str) -> bool:
        return bool(FILTER_NAME.fullmatch(name))

    def check(self) -> None:
        super().check()
        args = self.args
        self._named = {name: value for name, value in args.items() if name in _KEPT or self.takes(name)}
        self._named |= named_in(args)
        limit = self.settings.getint("DEPTH_LIMIT")
        if limit:  # Scrapy counts from 0, and we from 1
            self._named["depth"] = str(min(args.number("depth") or limit + 1, limit + 1))
        self._adopt(Arguments(self._named))
        self._per_host = args.number("max_urls_per_host", least=1)
        self._top_n = args.number("top_n", least=1)
        self.rationed = bool(self._per_host or self._top_n)
        self._refresh = args.age("refresh")
        self._seeds = args.entries("seeds")
        if not self._seeds:
            self.needs_collection = "seeds is missing. Add -a seeds=example.org"

    def _adopt(self, kept: Arguments) -> None:
        filters = {name: value for name, value in kept.items() if self.takes(name)}
        types = file_types("files", kept.text("files"))
        self.scope = Scope(
            depth=kept.number("depth", 4),
            filters=filters,
            external=kept.flag("external"),
            files=types,
            reach=reach_of(kept.text("scope")),
            take=rules_to_take(kept.text("take")),
        )
        self._wants_sitemaps = kept.flag("sitemaps") and self.scope.depth != 1
        self._choice = ParserChoice.of(kept)

    async def prepare(self, first: bool) -> None:
        writer = self.writer
        before = await writer.commit(writer.collection.note, "site")
        if not before and not self._seeds:
            raise InputError(self.needs_collection)
        earlier = (before or {}).get("arguments", {})
        kept = {name: value for name, value in (earlier | self._named).items() if value}
        if not first and kept != earlier:
            self.logger.warning("Other workers are busy with this collection. This one uses their arguments.")
            kept = earlier
        self._adopt(Arguments(kept))
        await self._set_up(first)
        if not first:
            await self._add_seeds()
            return
        # Marked unsettled until the stored links have been judged anew, so that a kill in between loses nothing.
        state = (before or {"counted": True}) | {"arguments": kept, "rules": _RULES, "settled": not before}
        await writer.commit(writer.collection.set_note, "site", state)
        has_new_site = await self._add_seeds()
        if before:
            is_settled = before["settled"] and before.get("rules") == _RULES
            await self._judge_anew(before, changed=has_new_site or kept != earlier or not is_settled)
            await self._point_to_reparse(earlier)
        await writer.commit(writer.collection.set_note, "site", state | {"settled": True, "counted": self.rationed})

    async def _point_to_reparse(self, earlier: dict[str, str]) -> None:
        """The same parser named again, with nothing left to fetch, has most likely been edited."""
        named = named_in(self.args)
        if not named or not await self.writer.commit(self.queue.has_pages):
            return
        is_new = any(earlier.get(name, "") != value for name, value in named.items())
        if is_new or not await self.writer.commit(self.queue.waiting):
            arguments = " ".join(f"-a {name}={shlex.quote(self.args[name])}" for name in named)
            self.console.remark(
                "Pages of earlier runs keep their lines. To read them anew from the archive, without a request:"
                f" scrapy reparse {arguments} -O out.jsonl {self._collection_options()}"
            )

    def _collection_options(self) -> str:
        options = f"-s POLITE_DIR={shlex.quote(str(part(self.crawler, RunFolder).path))}"
        if self.writer.db.shared:
            options += " -s POLITE_DATABASE=..."
        return options

    async def _set_up(self, first: bool) -> None:
        collection = self.writer.collection
        self.writer.later(collection.add_kinds, "pages")
        if self.scope.files:
            self.writer.later(collection.add_kinds, "files")
        await self.open_downloads(first)
        self._graph = LinkGraph(collection, self.queue, self.scope)
        self._learning = Learning(self.queue)
        await self.writer.commit(self._learning.catch_up)
        self._pages = PageReader.from_crawler(self.crawler, self._choice, self.mask)
        self._sitemaps = Sitemaps.from_crawler(self.crawler, self.queue)
        if self.rationed:
            self.budget = Budget(self.queue, self._per_host, self._top_n)

    async def _add_seeds(self) -> bool:
        """Returns whether they bring in a new site."""
        has_new_site = False
        for entries in batches(self._seeds or iter(()), _SEEDS_A_COMMIT):
            offers = [self._seed(entry.url, entry.bare) for entry in entries if entry.url]
            self.writer.later(self.queue.refuse, {entry.text for entry in entries if not entry.url}, Purpose.PAGE)
            rows = [(self._key_of(entry), entry.id, entry.columns) for entry in entries if entry.id or entry.columns]
            self.writer.later(seeds.add_rows, self.writer.db, self.writer.run, rows)
            has_new_site |= await self.writer.commit(self._graph.seed, offers)
        await self.writer.walk(partial(self.queue.note_seeds, self.mask))
        return has_new_site

    def _key_of(self, entry: Entry) -> bytes:
        return self.queue.key(split_login(entry.url)[0] if entry.url else entry.text)

    def _seed(self, url: str, bare: bool) -> Offer:
        url = self.without_login(url)
        purpose = self.scope.purpose(url)
        if purpose is Purpose.PAGE and _PACKED_SITEMAP.search(url):
            purpose = Purpose.SITEMAP
        return Offer(url, purpose=purpose, may_be_private=True, notes=_BARE if bare else NO_NOTES)

    async def _judge_anew(self, before: dict[str, Any], changed: bool) -> None:
        writer = self.writer
        if self._refresh is not None:
            cutoff = await writer.commit(refresh.begin, writer.collection, self.queue, self._refresh)
            self._graph.gone = await writer.commit(refresh.GonePages, self.queue, cutoff)
        if changed:
            if "nofollow" in self.scope.take:
                await writer.walk(self._graph.take_nofollow)
            else:
                await writer.commit(reopen.taken_nofollow, self.queue)
            await writer.commit(reopen.documents, self.queue, self.scope.files)
            await writer.walk(self._graph.replay)
        if changed or self.retried or self._refresh is not None:
            await writer.walk(self._graph.narrow)
        if self._refresh is not None and self._wants_sitemaps:
            await writer.commit(lastmods.hold_back, self.queue)
        if self.rationed and not before["counted"]:
            await writer.walk(self._graph.recount)

    async def first_items(self) -> AsyncIterator[Any]:
        if self._wants_sitemaps:
            await self._sitemaps.of_earlier_seeds()
        async for item in super().first_items():
            yield item

    def request_for(self, task: Task) -> Request:
        if task.purpose is Purpose.FILE:
            # Where its URL names no type, only its answer has shown it to be a document.
            expect = self.scope.files if self.scope.purpose(task.url) is Purpose.PAGE else ()
            return self.file_request(task, expect)
        if task.purpose is Purpose.SITEMAP:
            context = RequestContext(Purpose.SITEMAP, task.may_be_private)
            request = self.request(task, task.url, context, {"Accept": "*/*"})
            request.meta["download_maxsize"] = MAX_SITEMAP_BYTES
            return request
        context = self.downloads.page_context(
            task.key, task.may_be_private, self.scope.files, self.scope.wanted_type(task.url)
        )
        context.is_guess = task.notes.bare
        return self.request(task, task.url, context, conditions_for(task.notes))

    def passed_over(self, task: Task) -> Outcome | None:
        if task.purpose is not Purpose.PAGE or learning.RULE in self.scope.take:
            return None
        shape = self._learning.given_up(task)
        if not shape:
            return None
        return Outcome(task, UrlState.FETCHED if task.version else UrlState.SKIPPED, learning.RULE, shape.name)

    def held_back(self, task: Task, url: str) -> str | None:
        """Documents often lie on a storage host, so only the filters apply to where they redirect."""
        rule = self.scope.filtered(url, task.depth)
        if rule and rule.startswith("deny"):
            return rule
        return None

    async def read(self, task: Task, response: Response) -> Verdict:
        context = context_of_answer(response)
        if task.purpose is Purpose.FILE or (context.body and context.body.place is BodyPlace.FILE):
            verdict = await self.read_file(task, response)
            verdict.outcome.purpose = Purpose.FILE
            return verdict
        target = redirect_target(response)
        if target and not context.failure:
            return self._with_other_sitemap(Verdict(self._redirected(task, response, target)))
        return await self._with_sitemaps(self._with_other_sitemap(await self._read_page(task, response, context)))

    async def _read_page(self, task: Task, response: Response, context: RequestContext) -> Verdict:
        if context.failure:
            return Verdict(Outcome.of(task, context.failure))
        if response.status == 304 and task.version:
            return Verdict(Outcome(task, UrlState.FETCHED, target=task.target))
        if response.status >= 300:
            return Verdict(Outcome.of(task, Failure(Reason.CLIENT_ERROR, f"HTTP {response.status} holds no page")))
        if task.purpose is Purpose.SITEMAP:
            return Verdict(await self._sitemaps.read(task, response))
        assert context.body
        if context.body.place is BodyPlace.NOWHERE:
            return Verdict(Outcome(task, UrlState.SKIPPED, "not_a_page", context.body.announced))
        verdict = await self._pages.read(task, response, context.body)
        if task.depth == 1 and self.scope.depth != 1 and may_list_pages(response.body):
            await self._sitemaps.add_listed(verdict.outcome, response)
        return verdict

    def _redirected(self, task: Task, response: Response, target: str) -> Outcome:
        """Each hop of a page is a row of its own, as other links may lead there too."""
        failure = too_long(task.hops + 1, self.redirects.most)
        if failure:
            return Outcome.of(task, failure)
        if task.purpose is Purpose.SITEMAP:
            offers = self._sitemaps.nested(task, response, [target])
            return Outcome(task, UrlState.REDIRECTED, target=target, offers=offers)
        return Outcome(task, UrlState.REDIRECTED, target=target, links=())

    def respelled(self, task: Task, url: str, failure: Failure) -> Outcome:
        if url == task.url:
            return Outcome(task, UrlState.QUEUED)
        return Outcome(task, UrlState.REDIRECTED, detail=str(failure), target=url, links=(), from_private=True)

    async def unanswered(self, task: Task, failure: Failure) -> Verdict:
        verdict = await super().unanswered(task, failure)
        if failure.kind is Kind.DEFERRED:
            return verdict
        return await self._with_sitemaps(verdict)

    async def _with_sitemaps(self, verdict: Verdict) -> Verdict:
        outcome = verdict.outcome
        task = outcome.task
        if self._wants_sitemaps and task.depth == 1 and task.purpose is Purpose.PAGE:
            outcome.offers = [*outcome.offers, *await self._sitemaps.of_seed(task.url, task.may_be_private)]
        return verdict

    def _with_other_sitemap(self, verdict: Verdict) -> Verdict:
        outcome = verdict.outcome
        if outcome.task.purpose is Purpose.SITEMAP:
            outcome.offers = [*outcome.offers, *self._sitemaps.in_place_of(outcome)]
        return verdict

    def results_of(self, outcome: Outcome, items: Sequence[Any]) -> Sequence[Result]:
        return self._pages.results.of_items(outcome.task, items)

    def record(self, outcomes: list[Outcome]) -> None:
        self._graph.follow(outcomes)
        duplicates.update(self.writer.collection, outcomes)
        self._learning.learn(outcomes)
        if self._wants_sitemaps or any(outcome.task.purpose is Purpose.SITEMAP for outcome in outcomes):
            lastmods.update(self.queue, self.writer.run, outcomes)
        super().record(outcomes)
