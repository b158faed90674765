"""The base of `api` and `oai`: a list is read page by page, and each record is stored once."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES

from politespiders import signals
from politespiders.core.context import RequestContext, context_of_answer
from politespiders.core.parts import part
from politespiders.crawling.api_advice import what_next
from politespiders.crawling.api_check import EXPIRED, ApiCheck
from politespiders.crawling.api_keys import ApiKeys
from politespiders.crawling.items import to_json
from politespiders.crawling.verdict import Verdict
from politespiders.exceptions import Stopped
from politespiders.http.headers import redirect_target
from politespiders.policy.errors import InputError
from politespiders.policy.harvests import MOST_RESTARTS, Ending, Progress
from politespiders.policy.purpose import Purpose
from politespiders.policy.secrets import split_secrets
from politespiders.policy.urls import resolve, site_of
from politespiders.politeness.pacer import Pacer
from politespiders.readers.apis.pager import Batch, Pager
from politespiders.spiders.base import PoliteSpider
from politespiders.store import harvests
from politespiders.store.keys import key_of
from politespiders.store.rows import Offer, Outcome, Result, Task, UrlNotes, UrlState

_LARGEST_ANSWER = 100_000_000  # a thousand whole records outgrow the limit for a page
_RANKED = "ranked"  # in a harvest's `paging`, as a cursor holds for one order only
_NOT_THE_BEST = (
    "They are not the best matches, as this harvest keeps the order that it began with."
    " For those, run the same command with a new POLITE_DIR."
)


class HarvestSpider(PoliteSpider):
    """Each page's row carries the harvest's progress in its notes, so that it is committed with the records."""

    def make_pager(self, url: str) -> Pager:
        """What a subclass supplies. `url` is the user's, without its keys. Raises InputError."""
        raise NotImplementedError

    def check(self) -> None:
        super().check()
        text = self.args.text
        url = self.without_login(self.args.required("url", "https://api.example.org/items"))
        self.mask.note(url)
        url, secrets = split_secrets(url, also=text("key_param"), but=text("cursor_param"))
        self._pager = self.make_pager(url)
        self._most = self.args.number("max_records", least=1)
        key = self.settings["POLITE_API_KEY"] or os.environ.get("POLITE_API_KEY", "")
        self._keys = ApiKeys(self._pager, secrets, text("key_param"), text("key_header"), str(key))
        self.logins.setdefault(self._keys.origin, {}).update(self._keys.headers)
        self._harvest = key_of(self._first_url, text("records"), text("id")).hex()
        self._paging = [text("next"), text("cursor_param")]

    @property
    def _first_url(self) -> str:
        return resolve(self._pager.first_url) or self._pager.first_url

    @property
    def _note(self) -> str:
        return f"harvest {self._harvest}"

    async def prepare(self, first: bool) -> None:
        writer = self.writer
        has_login = bool(self.logins[self._keys.origin])
        part(self.crawler, Pacer).note_key(self._first_url, has_login or self._keys.has_key)
        under_way = f"{self.name} under way"
        self._harvest = await writer.commit(self._with_doubtful_parameters)
        await self._choose_order()
        if first:
            writer.later(writer.collection.set_note, under_way, self._harvest)
            await writer.commit(self._begin)
        elif await writer.commit(writer.collection.note, under_way) != self._harvest:
            raise InputError("Other workers are harvesting another list here. Give this one its own POLITE_COLLECTION.")
        self.crawler.signals.connect(self._run_closing, signals.run_closing)

    def _with_doubtful_parameters(self) -> str:
        """The harvest's name. `key=a` and `key=b` may ask for two lists; the first to come keeps the plain name."""
        collection = self.writer.collection
        note = f"{self._note} query"
        query = key_of(json.dumps(self._keys.doubtful, sort_keys=True)).hex()
        if collection.note(note, query) != query:
            return key_of(self._harvest, query).hex()
        collection.set_note(note, query)
        return self._harvest

    async def _choose_order(self) -> None:
        """A part of a search is its best matches. The whole is read unranked, as ranked pages can skip a record."""
        ranked = self._pager.ranked()
        if not ranked or not self._most:
            return
        noted = await self.writer.commit(self.writer.collection.note, self._note)
        if noted and noted["progress"]["held"] and _RANKED not in noted["paging"]:
            return  # the records that it holds count towards max_records, and are not ours to drop
        self._pager = ranked
        self._paging.append(_RANKED)

    def _begin(self) -> None:
        """Leave other harvests for their own commands, and start this one unless it can go on or is done."""
        self.writer.collection.add_kinds("records")
        pages = harvests.open_pages(self.queue)
        harvests.postpone(self.queue, [page.key for page in pages if page.harvest != self._harvest])
        ours = [page.key for page in pages if page.harvest == self._harvest]
        progress = Progress()
        noted = self.writer.collection.note(self._note)
        if noted:
            progress = Progress(**noted["progress"])
            wants_more = progress.ended == Ending.MAX_RECORDS and not 0 < self._most <= progress.held
            lost_its_place = progress.ended == Ending.EXPIRED or not (progress.ended or ours)
            if noted["paging"] == self._paging and not wants_more and not lost_its_place:
                return
            progress = progress.from_the_start()._replace(restarts=0)
        # A first page that is still open under other arguments gave nothing, and these are their correction.
        start = self.queue.key(self._first_url)
        harvests.drop(self.queue, [page.key for page in pages if page.key in (start, *ours)])
        self._save(progress)
        offer = self._offer(self._first_url, progress, None, may_be_private=True)
        if not harvests.knows(self.queue, self._first_url):
            offer = offer._replace(name="")
        self.queue.offer([offer])

    def _save(self, progress: Progress) -> None:
        self.writer.collection.set_note(self._note, {"paging": self._paging, "progress": progress._asdict()})

    def _notes(self, progress: Progress) -> UrlNotes:
        return UrlNotes(harvest=self._harvest, progress=progress, offered_in=self.writer.run)

    def _offer(self, url: str, progress: Progress, parent: bytes | None, may_be_private: bool) -> Offer:
        """A cursor may be the same for all pages, so a row is known by its number."""
        name = f"{self._harvest} {progress.page}"
        return Offer(url, 1, parent, Purpose.API, may_be_private=may_be_private, notes=self._notes(progress), name=name)

    def request_for(self, task: Task) -> Request:
        assert task.notes.progress
        chain = self.chain_of(task)
        context = RequestContext(
            Purpose.API,
            chain.may_be_private,
            check=ApiCheck(self._pager, task.target or task.url),
            cache_suffix=str(task.notes.progress.page),
        )
        url = self._keys.added_to(chain.url)
        request = self.request(task, url, context, {"Accept": "application/json,text/xml,*/*"})
        if self.settings.getpriority("POLITE_MAX_PAGE_SIZE") == SETTINGS_PRIORITIES["addon"]:
            request.meta["download_maxsize"] = _LARGEST_ANSWER
        return request

    async def read(self, task: Task, response: Response) -> Verdict:
        context = context_of_answer(response)
        assert isinstance(context.check, ApiCheck)
        batch = context.check.batch
        progress = task.notes.progress
        assert progress
        is_from_earlier_run = task.notes.offered_in != self.writer.run
        if is_from_earlier_run:
            progress = progress._replace(restarts=0)
        # An error on a fresh cursor is shown first: reading a long list again may only lead back to it.
        if batch and (batch.expired or (batch.ends_cursor and is_from_earlier_run)):
            outcome = Outcome(task, UrlState.REDIRECTED, detail=EXPIRED.detail)
            return Verdict(self._start_again(outcome, progress._replace(ended=Ending.EXPIRED)))
        if context.failure:
            return Verdict(self.failed(task, context.failure))
        if not batch:
            target = self._keys.removed_from(redirect_target(response) or "")
            return Verdict(self.hop(task, self.redirects.next_hop(self.chain_of(task), target)))
        return await self._take(task, response, batch, progress)

    async def _take(self, task: Task, response: Response, batch: Batch, progress: Progress) -> Verdict:
        results = await self._new_records(batch, progress.held)
        next_url = batch.next_url and self._keys.removed_from(resolve(batch.next_url) or batch.next_url)
        progress = progress.after(len(batch.records), len(results), batch.total, bool(next_url), self._most)
        # Where the cursor moves on with each use, an answer that was lost takes its records with it.
        asked_again = response.meta.get("retry_times") or task.notes.offered_in != self.writer.run
        if asked_again and task.referrer and next_url in (None, task.url):
            progress = progress._replace(gap=True)
        outcome = Outcome(task, UrlState.FETCHED, results=results, notes=self._notes(progress))
        if next_url and not progress.ended:
            from_private = self.addresses.is_private(response.url)
            outcome.offers = [self._offer(next_url, progress.next_page(), task.key, from_private)]
        elif progress.ended == Ending.END and progress.gap and progress.short:
            self._start_again(outcome, progress)
        return Verdict(outcome, [json.loads(result.data) for result in results])

    async def _new_records(self, batch: Batch, held: int) -> list[Result]:
        records = {key_of(self._harvest, key): record for key, record in batch.records}
        known = await self.writer.commit(self.queue.has_results, list(records))
        new = [key for key in records if key not in known]
        if self._most:
            new = new[: max(self._most - held, 0)]
        site = site_of(self._first_url)
        return [Result(key, "records", self.mask.line(to_json(records[key]), site)) for key in new]

    def _start_again(self, outcome: Outcome, progress: Progress) -> Outcome:
        """Read the list from its start, unless this run has done so often enough."""
        if progress.restarts < MOST_RESTARTS:
            offer = self._offer(self._first_url, progress.from_the_start(), outcome.task.key, may_be_private=True)
            outcome.offers = [offer]
            progress = progress._replace(ended=Ending.NOT_YET)
        outcome.notes = self._notes(progress)
        return outcome

    def results_of(self, outcome: Outcome, items: Sequence[Any]) -> Sequence[Result]:
        """An item need not show which record it came from, so the records' ids are kept apart."""
        ids = [Result(result.key, "record ids", "") for result in outcome.results]
        page = outcome.task.key.hex()
        lines = (to_json(ItemAdapter(item).asdict()) for item in items)
        return ids + [Result(key_of(page, str(number)), "records", line) for number, line in enumerate(lines)]

    def record(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.state is not UrlState.FAILED:
                self.queue.offer(outcome.offers)
            if outcome.notes and outcome.notes.progress and outcome.state in (UrlState.FETCHED, UrlState.REDIRECTED):
                self._save(outcome.notes.progress)

    async def _run_closing(self) -> None:
        with suppress(Stopped):  # the database is lost, and the run says so
            for line in await self.writer.commit(self._remarks):
                self.console.remark(line)

    def _remarks(self) -> list[str]:
        progress = Progress(**self.writer.collection.note(self._note)["progress"])
        remarks = [progress.remark(through_pipelines=self.pipeline_results is not None)]
        if progress.ended == Ending.MAX_RECORDS and progress.short and self._pager.ranked():
            remarks.append(_NOT_THE_BEST)
        pages = harvests.open_pages(self.queue)
        for page in pages:
            if page.harvest == self._harvest and page.state is UrlState.FAILED and page.reason:
                remark = f"The harvest stopped at a page that failed ({page.reason}: {page.detail})."
                remarks.append(f"{remark} {what_next(page.reason, self._pager.key_env)}".rstrip())
        if any(page.harvest != self._harvest for page in pages):
            remarks.append("This collection has an unfinished harvest of another list. Its own command continues it.")
        return remarks
