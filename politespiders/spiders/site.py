"""`scrapy crawl site`: the pages of some sites, and the documents that they link to."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response

from politespiders.core import context as keys
from politespiders.crawling.arguments import LIST_ARGUMENTS, Arguments, batches
from politespiders.crawling.pages import PageReader
from politespiders.crawling.parsers import absolute, load_parser
from politespiders.crawling.sitemaps import Sitemaps
from politespiders.documents.downloads import file_types
from politespiders.exceptions import Failed
from politespiders.http.failures import tagged_failure
from politespiders.http.headers import is_redirect, redirect_target
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Failure
from politespiders.policy.scope import FILTER_NAME, Scope
from politespiders.politeness.bare_domains import other_spelling, with_hint
from politespiders.readers.lists.reading import Entry
from politespiders.readers.sitemaps import MAX_SITEMAP_BYTES
from politespiders.spiders.base import Verdict
from politespiders.spiders.documents import DocumentSpider
from politespiders.store import reopen
from politespiders.store.budget import Budget
from politespiders.store.links import LinkGraph
from politespiders.store.queue import Offer, Outcome, Result, Task

_KEPT = ("depth", "external", "sitemaps", "files", "parser")  # by later runs, as are the filters
_SEEDS_A_COMMIT = 20_000  # fewer would rewrite the same pages of the index more often; more would slow Ctrl-C


class SiteSpider(DocumentSpider):
    name = "site"
    arguments = ("seeds", *LIST_ARGUMENTS, "allow", "deny", *_KEPT, "max_urls_per_host", "top_n", "refresh", "retry")

    def takes(self, name: str) -> bool:
        return bool(FILTER_NAME.fullmatch(name))

    def check(self) -> None:
        super().check()
        args = self.args
        self._named = {name: value for name, value in args.items() if name in _KEPT or self.takes(name)}
        if args.text("parser"):
            self._named["parser"] = absolute(args.text("parser"))
        if limit := self.settings.getint("DEPTH_LIMIT"):  # Scrapy counts from 0, and we from 1
            self._named["depth"] = str(min(args.number("depth") or limit + 1, limit + 1))
        self._parser_name = ""
        self._adopt(Arguments(self._named))
        self._per_host, self._top_n = args.number("max_urls_per_host", least=1), args.number("top_n", least=1)
        self._refresh = args.age("refresh")
        self._seeds = args.entries("seeds")
        self.needs_collection = None if self._seeds else "seeds is missing. Add -a seeds=example.org"

    def _adopt(self, kept: Arguments) -> None:
        filters = {name: value for name, value in kept.items() if self.takes(name)}
        types = file_types("files", kept.text("files"))
        self.scope = Scope(kept.number("depth", 4), filters, kept.flag("external"), types)
        self._wants_sitemaps = kept.flag("sitemaps")
        if not (name := kept.text("parser")):
            self._parser = None
        elif name != self._parser_name:
            self._parser_name, self._parser = name, load_parser(name)

    async def prepare(self, first: bool) -> None:
        run, queue = self.run, self.queue
        before = await run.journal.commit(partial(run.collection.note, "site"))
        if not before and not self._seeds:
            raise InputError(self.needs_collection)
        earlier = before["arguments"] if before else {}
        kept = {name: value for name, value in (earlier | self._named).items() if value}
        if not first and kept != earlier:
            self.logger.warning("Other workers are busy with this collection. This one uses their arguments.")
            kept = earlier
        self._adopt(Arguments(kept))
        await run.journal.commit(partial(run.collection.add_kinds, "pages", *["files"] * bool(self.scope.files)))
        await self.open_downloads(first)
        self.graph = LinkGraph(run.collection, queue, self.scope)
        self._pages = PageReader(run, self._parser, self.mask)
        self._sitemaps = Sitemaps(run, queue)
        if self._per_host or self._top_n:
            self.budget, queue.rationed = Budget(queue, self._per_host, self._top_n), True
        if not first:
            await self._sow(self._seeds)
            return
        # Marked unsettled until the stored links have been judged anew, so that a kill in between loses nothing.
        state = (before or {"counted": True}) | {"arguments": kept, "settled": not before}
        await run.journal.commit(partial(run.collection.set_note, "site", state))
        grown = await self._sow(self._seeds)
        if before:
            await self._rejudge(before, changed=grown or kept != earlier or not before["settled"])
        state |= {"settled": True, "counted": queue.rationed}
        await run.journal.commit(partial(run.collection.set_note, "site", state))

    async def _sow(self, seeds: Iterator[Entry] | None) -> bool:
        grown = False
        for batch in batches(seeds or iter(()), _SEEDS_A_COMMIT):
            offers = [
                Offer(url, purpose=self.scope.purpose(url), local=True, memo={"bare": True} if entry.bare else None)
                for entry in batch
                if entry.url and (url := self.without_login(entry.url))
            ]
            self.run.journal.later(partial(self.queue.refuse, {e.text for e in batch if not e.url}, "page"))
            grown |= await self.run.journal.commit(partial(self.graph.seed, offers))
        await self.run.journal.walk(partial(self.queue.note_seeds, self.mask))
        return grown

    async def _rejudge(self, before: dict[str, Any], changed: bool) -> None:
        journal, collection = self.run.journal, self.run.collection
        if self._refresh is not None:
            await journal.commit(partial(reopen.older_than, collection, self.queue, self._refresh))
        if changed:
            await journal.commit(partial(reopen.documents, self.queue, self.scope.files))
            await journal.walk(self.graph.replay)
        if changed or self.retried or self._refresh is not None:
            await journal.walk(self.graph.narrow)
        if self.queue.rationed and not before["counted"]:
            await journal.walk(self.graph.recount)

    async def alongside(self) -> Sequence[Any]:
        if self._wants_sitemaps and self.scope.depth != 1:
            await self._sitemaps.of_earlier_seeds()
        return ()

    def request_for(self, task: Task) -> Request:
        if task.purpose == "file":
            return self.file_request(task, self.scope.files if self.scope.purpose(task.url) == "page" else ())
        if task.purpose == "sitemap":
            return self.request(task, task.url, task.local, {"download_maxsize": MAX_SITEMAP_BYTES}, Accept="*/*")
        meta, memo = self.downloads.page_meta(task.key, self.scope.files), task.memo
        if not memo:
            return self.request(task, task.url, task.local, meta)
        meta[keys.GUESS] = "bare" in memo
        etag, date = memo.get("etag", ""), memo.get("date", "")
        return self.request(task, task.url, task.local, meta, If_None_Match=etag, If_Modified_Since=date)

    def held_back(self, task: Task, url: str) -> str | None:
        """Documents often lie on a storage host, so only the filters apply to where they redirect."""
        rule = self.scope.filtered(url, task.depth)
        return rule if rule and rule.startswith("deny") else None

    async def read(self, task: Task, response: Response) -> Verdict:
        intake = response.meta.get(keys.INTAKE)
        if task.purpose == "file" or (intake and intake.place == "file"):
            verdict = await self.read_file(task, response)
            verdict.outcome.purpose = "file"
            return verdict
        if failure := tagged_failure(response.meta):
            verdict = Verdict(Outcome.of(task, failure))
        elif is_redirect(response):
            return Verdict(self._redirect(task, response))
        elif response.status == 304 and task.version:
            verdict = Verdict(Outcome(task, "fetched", target=task.target))
        elif response.status >= 300:
            verdict = Verdict(Outcome.of(task, Failure("client_error", f"HTTP {response.status} holds no page")))
        elif not intake:
            return Verdict(self._sitemaps.read(task, response))
        elif intake.place == "nowhere":
            verdict = Verdict(Outcome(task, "skipped", "not_a_page", intake.announced))
        else:
            verdict = self._pages.read(task, response)
        return await self._with_sitemaps(verdict)

    def _redirect(self, task: Task, response: Response) -> Outcome:
        target = redirect_target(response)
        assert target
        if task.hops >= self.run.config.max_redirects:
            return Outcome.of(task, Failure("redirect_loop", f"still redirecting after {task.hops + 1} requests"))
        if task.purpose == "sitemap":
            return Outcome(task, "redirected", target=target, offers=self._sitemaps.nested(task, response, [target]))
        return Outcome(task, "redirected", target=target, links=())

    async def unanswered(self, task: Task, request: Request, failure: Failure) -> Verdict:
        try:
            if request.meta.get(keys.GUESS) and (url := await other_spelling(self.run, request, failure)):
                if url == task.url:
                    return Verdict(Outcome(task, "queued"))
                return Verdict(Outcome(task, "redirected", detail=str(failure), target=url, links=(), local=True))
        except Failed as error:
            failure = error.failure
        verdict = Verdict(self.failed(task, with_hint(request, failure)))
        return verdict if failure.kind == "deferred" else await self._with_sitemaps(verdict)

    async def _with_sitemaps(self, verdict: Verdict) -> Verdict:
        outcome, task = verdict.outcome, verdict.outcome.task
        if self._wants_sitemaps and task.depth == 1 and task.purpose == "page" and self.scope.depth != 1:
            outcome.offers = [*outcome.offers, *await self._sitemaps.of_seed(task.url, bool(task.local))]
        return verdict

    def restate(self, outcome: Outcome, items: Sequence[Any]) -> Sequence[Result]:
        return self._pages.restate(outcome, items)

    def record(self, outcomes: list[Outcome]) -> None:
        super().record(outcomes)
        self.graph.follow(outcomes)
