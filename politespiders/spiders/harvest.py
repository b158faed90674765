"""What `api` and `oai` share: a list is read page by page, and each record is stored once."""

import json
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES

from politespiders.core import context as keys
from politespiders.crawling.api_keys import ApiKeys
from politespiders.http.failures import tagged_failure
from politespiders.http.headers import header, is_redirect, redirect_target
from politespiders.policy.errors import InputError
from politespiders.policy.failures import KINDS, Failure
from politespiders.policy.harvests import MOST_RESTARTS, Progress
from politespiders.policy.secrets import split_secrets
from politespiders.policy.urls import resolve, site_of
from politespiders.readers.apis.pager import Batch, Pager
from politespiders.spiders.base import PoliteSpider, Verdict, to_json
from politespiders.store import harvests
from politespiders.store.collection import key_of
from politespiders.store.queue import Offer, Outcome, Result, Task

_LARGEST_ANSWER = 100_000_000  # a thousand whole records outgrow the limit for a page
_EXPIRED = Failure("invalid_content", "the cursor has expired")


class HarvestSpider(PoliteSpider):
    """Each page's row carries the harvest's progress in its memo, so that it is committed with the records."""

    def make_pager(self, url: str) -> Pager:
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
        self._first_url = resolve(self._pager.first_url) or self._pager.first_url
        self._harvest = key_of(self._first_url, text("records"), text("id")).hex()
        self._paging = [text("next"), text("cursor_param")]
        self._batches: dict[int, Batch] = {}  # read for the check, and kept for the callback

    @property
    def _note(self) -> str:
        return f"harvest {self._harvest}"

    def _with_doubtful_parameters(self) -> str:
        """The harvest's name. `key=a` and `key=b` may ask for two lists; the first to come keeps the plain name."""
        collection, note = self.run.collection, f"{self._note} query"
        query = key_of(json.dumps(self._keys.doubtful, sort_keys=True)).hex()
        if collection.note(note, query) != query:
            return key_of(self._harvest, query).hex()
        collection.set_note(note, query)
        return self._harvest

    async def prepare(self, first: bool) -> None:
        journal, note = self.run.journal, f"{self.name} under way"
        self._harvest = await journal.commit(self._with_doubtful_parameters)
        if first:
            journal.later(partial(self.run.collection.set_note, note, self._harvest))
            await journal.commit(self._begin)
        elif await journal.commit(partial(self.run.collection.note, note)) != self._harvest:
            raise InputError("Other workers are harvesting another list here. Give this one its own POLITE_COLLECTION.")
        self.run.before_summary.append(self._remark)

    def _begin(self) -> None:
        """Leave other harvests for their own commands, and start this one unless it can go on or is done."""
        self.run.collection.add_kinds("records")
        pages = harvests.open_pages(self.queue)
        harvests.postpone(self.queue, [page.key for page in pages if page.harvest != self._harvest])
        noted = self.run.collection.note(self._note)
        ours = [page.key for page in pages if page.harvest == self._harvest]
        progress = Progress(**noted["progress"]) if noted else Progress()
        if noted:
            wants_more = progress.ended == "max_records" and not 0 < self._most <= progress.held
            lost_its_place = progress.ended == "expired" or not (progress.ended or ours)
            if noted["paging"] == self._paging and not wants_more and not lost_its_place:
                return
            progress = progress.from_the_start()._replace(restarts=0)
        # A first page that is still open under other arguments gave nothing, and these are their correction.
        start = self.queue.key(self._first_url)
        harvests.drop(self.queue, [page.key for page in pages if page.key in (start, *ours)])
        self._save(progress)
        offer = self._offer(self._first_url, progress, None, local=True)
        self.queue.offer([offer if harvests.knows(self.queue, self._first_url) else offer._replace(name="")])

    def _save(self, progress: Progress) -> None:
        self.run.collection.set_note(self._note, {"paging": self._paging, "progress": progress._asdict()})

    def _memo(self, progress: Progress) -> dict[str, Any]:
        return {"harvest": self._harvest, "progress": progress._asdict(), "offered_in": self.run.journal.run}

    def _offer(self, url: str, progress: Progress, parent: bytes | None, local: bool) -> Offer:
        """Crossref gives one URL for all its pages, so a row is known by its number."""
        name = f"{self._harvest} {progress.page}"
        return Offer(url, 1, parent, "api", local=local, memo=self._memo(progress), name=name)

    def request_for(self, task: Task) -> Request:
        trail = self.trail_of(task)
        meta = {keys.CHECK: partial(self._check, task), keys.CACHE_AS: str(task.memo["progress"]["page"])}
        if self.settings.getpriority("POLITE_MAX_PAGE_SIZE") == SETTINGS_PRIORITIES["addon"]:
            meta["download_maxsize"] = _LARGEST_ANSWER
        url = self._keys.added_to(trail.url)
        return self.request(task, url, trail.local, meta, Accept="application/json,text/xml,*/*")

    async def _check(self, task: Task, response: Response) -> Failure | None:
        """Runs before the answer is logged or cached, so that an error inside a 200 counts as one."""
        self._batches.pop(task.id, None)
        if is_redirect(response) or response.status >= 500:
            return None
        batch = self._pager.read(task.target or task.url, response.status, partial(header, response), response.body)
        self._batches[task.id] = batch
        return _EXPIRED if batch.expired else batch.failure

    async def read(self, task: Task, response: Response) -> Verdict:
        batch = self._batches.pop(task.id, None)
        progress = Progress(**task.memo["progress"])
        if task.memo["offered_in"] != self.run.journal.run:
            progress = progress._replace(restarts=0)
        if batch and batch.expired:
            outcome = Outcome(task, "redirected", detail=_EXPIRED.detail)
            return Verdict(self._start_again(outcome, progress._replace(ended="expired")))
        if failure := tagged_failure(response.meta):
            return Verdict(self.failed(task, failure))
        if not batch:
            target = self._keys.removed_from(redirect_target(response) or "")
            return Verdict(self.hop(task, self.trail_of(task).onward(self.run, target)))
        return await self._take(task, response, batch, progress)

    async def _take(self, task: Task, response: Response, batch: Batch, progress: Progress) -> Verdict:
        results = await self._new_records(batch, progress.held)
        next_url = batch.next_url and self._keys.removed_from(resolve(batch.next_url) or batch.next_url)
        progress = progress.after(len(batch.records), len(results), batch.total, bool(next_url), self._most)
        # Where the cursor moves on with each use, an answer that was lost takes its records with it.
        asked_again = response.meta.get("retry_times") or task.memo["offered_in"] != self.run.journal.run
        if asked_again and task.referrer and next_url in (None, task.url):
            progress = progress._replace(gap=True)
        outcome = Outcome(task, "fetched", results=results, memo=self._memo(progress))
        if next_url and not progress.ended:
            local = self.run.addresses.is_local(response.url)
            outcome.offers = [self._offer(next_url, progress.next_page(), task.key, local)]
        elif progress.ended == "end" and progress.gap and progress.short:
            self._start_again(outcome, progress)
        return Verdict(outcome, [json.loads(result.data) for result in results])

    async def _new_records(self, batch: Batch, held: int) -> list[Result]:
        records = {key_of(self._harvest, key): record for key, record in batch.records}
        known = await self.run.journal.commit(partial(self.queue.has_results, list(records)))
        room = max(self._most - held, 0) if self._most else None
        new = [key for key in records if key not in known][:room]
        site = site_of(self._first_url)
        return [Result(key, "records", self.mask.line(to_json(records[key]), site)) for key in new]

    def _start_again(self, outcome: Outcome, progress: Progress) -> Outcome:
        """Read the list from its start, unless this run has done so often enough."""
        if progress.restarts < MOST_RESTARTS:
            outcome.offers = [self._offer(self._first_url, progress.from_the_start(), outcome.task.key, local=True)]
            progress = progress._replace(ended="")
        outcome.memo = self._memo(progress)
        return outcome

    def restate(self, outcome: Outcome, items: Sequence[Any]) -> Sequence[Result]:
        """An item need not show which record it came from, so the records' ids are kept apart."""
        ids = [Result(result.key, "record ids", "") for result in outcome.results]
        page = outcome.task.key.hex()
        lines = (to_json(ItemAdapter(item).asdict()) for item in items)
        return ids + [Result(key_of(page, str(number)), "records", line) for number, line in enumerate(lines)]

    def record(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.state != "failed":
                self.queue.offer(outcome.offers)
            if outcome.memo and outcome.state in ("fetched", "redirected"):
                self._save(Progress(**outcome.memo["progress"]))

    def _remark(self) -> None:
        remarks = self.run.remarks
        remarks.append(Progress(**self.run.collection.note(self._note)["progress"]).remark(self.processed is not None))
        pages = harvests.open_pages(self.queue)
        for page in pages:
            if page.harvest == self._harvest and page.state == "failed" and page.reason:
                advice = "" if KINDS[page.reason] == "transient" else f" To ask again, add -a retry={page.reason}"
                remarks.append(f"The harvest stopped at a page that failed ({page.reason}: {page.detail}).{advice}")
        if any(page.harvest != self._harvest for page in pages):
            remarks.append("This collection has an unfinished harvest of another list. Its own command continues it.")
