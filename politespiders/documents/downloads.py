"""Checked downloads: a file streams to a temporary name, is checked and hashed, and only then takes its final name.

The `files` spider, `site -a files=...` and the item pipeline all go through here.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders import signals
from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.context import BodyPlan, RequestContext, context_of_answer
from politespiders.core.folder import RunFolder
from politespiders.core.parts import part
from politespiders.core.readers import Readers, process_count
from politespiders.core.state import RunState
from politespiders.core.writer import Writer
from politespiders.documents.checker import FileCheck
from politespiders.documents.file_store import FileStore
from politespiders.documents.refusals import Refusals
from politespiders.documents.storage import open_store
from politespiders.exceptions import Stopped
from politespiders.http.headers import redirect_target
from politespiders.http.partial_file import PartialFile
from politespiders.policy.failures import Failure, Kind, Reason
from politespiders.policy.filenames import stem_from_site, type_of_url
from politespiders.policy.filetypes import suggested_name
from politespiders.policy.purpose import Purpose
from politespiders.policy.redirects import RedirectChain
from politespiders.policy.secrets import mask_url, mask_urls_in
from politespiders.policy.text import printable
from politespiders.policy.urls import split_login
from politespiders.politeness.pacer import Pacer
from politespiders.processes.pool import ProcessPool
from politespiders.store import files
from politespiders.store.files import HeldFile

# Without a Content-Encoding, the bytes on disk are the server's own, and a Range request can continue them.
FILE_HEADERS = {"Accept": "*/*", "Accept-Encoding": "identity"}
_MOST_PROCESSES = 2  # of its own, as checking a large file would keep pages waiting


class Downloads:
    def __init__(
        self,
        folder: Path,
        store: FileStore,
        checkers: Readers,
        state: RunState,
        writer: Writer,
        clock: Clock,
        pacer: Pacer,
        awaited: bool,
    ) -> None:
        self.store = store
        self._partial = folder / ".partial"
        self._checkers = checkers
        self._state = state
        self._writer = writer
        self._clock = clock
        self._awaited = awaited
        self._refusals = Refusals(pacer)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *, awaited: bool = False) -> Self:
        """Once the run is open. Downloads that are `awaited` by an item are in no queue, so they go on after a stop."""
        folder = part(crawler, RunFolder).path
        state = part(crawler, RunState)
        checkers = Readers(
            ProcessPool(min(process_count(part(crawler, Config), crawler.settings), _MOST_PROCESSES)), state
        )
        store = open_store(crawler, folder)
        writer = part(crawler, Writer)
        downloads = cls(folder, store, checkers, state, writer, part(crawler, Clock), part(crawler, Pacer), awaited)
        crawler.signals.connect(downloads.run_breaking_off, signals.run_breaking_off)
        return downloads

    async def run_breaking_off(self, halted: bool) -> None:
        if halted or not self._awaited:
            self.store.close()
            await self._checkers.close()

    def file_context(self, key: bytes, chain: RedirectChain, expect: Sequence[str]) -> RequestContext:
        """For the request that takes the chain's next hop."""
        plan = BodyPlan(self._partial / key.hex(), expect or _implied_types(chain))
        check = FileCheck(self._checkers, self._state, self._refusals, key, plan, chain)
        return RequestContext(Purpose.FILE, chain.may_be_private, body=plan, check=check, is_awaited=self._awaited)

    def page_context(self, key: bytes, may_be_private: bool, types: Sequence[str], named: str) -> RequestContext:
        """For a link that should be a page, but may turn out to be a document of one of these types, as `named`."""
        if not types:
            return RequestContext(Purpose.PAGE, may_be_private, body=BodyPlan(self._partial, (), wants_page=True))
        plan = BodyPlan(self._partial / key.hex(), types, wants_page=True, named=named)
        check = FileCheck(self._checkers, self._state, self._refusals, key, plan, None)
        return RequestContext(Purpose.PAGE, may_be_private, body=plan, check=check)

    def way_on(self, chain: RedirectChain, response: Response) -> tuple[RedirectChain, str | None]:
        """The chain so far, and where this redirect or landing page leads, if it is one."""
        if context_of_answer(response).failure:
            return chain, None
        landing = _check_of(response).landing
        target = landing.pdf or landing.refresh
        if target:
            return chain.past_page(names_pdf=bool(landing.pdf)), split_login(target)[0]
        return chain, redirect_target(response)

    def refused_alike(self, response: Response) -> list[bytes]:
        """The keys of the files in whose place this answer has come, if they are many."""
        return _check_of(response).refused_alike

    async def keep(
        self, key: bytes, chain: RedirectChain, response: Response, held: HeldFile | None = None, *, is_first: bool
    ) -> HeldFile | Failure:
        """For an answer that leads nowhere else. The caller records what it comes to.

        What is `held` from an earlier run stays where it is, and another version gets another name.
        Only a file that is held for the first time may take the name that its site suggests.
        """
        check = _check_of(response)
        failure = context_of_answer(response).failure
        if failure:
            if failure.kind is Kind.PERMANENT:
                PartialFile(check.plan.path).discard()  # what an earlier try left
            return failure
        checked = check.checked
        if not checked:
            return Failure(Reason.CLIENT_ERROR, f"HTTP {response.status} holds no file")
        its_signals = " ".join(sorted(context_of_answer(response).signals)) or None
        if held and held.sha256 == checked.sha256:
            PartialFile(check.plan.path).discard()
            return held._replace(final_url=mask_url(response.url), signals=its_signals)
        name = printable(mask_urls_in(suggested_name(_disposition(response))))
        from_site = stem_from_site(chain.asked, name) if is_first else ""
        stem = await self._writer.commit(files.claim_stem, self._writer.db, key, chain.asked, from_site)
        try:
            path = await self.store.put(check.plan.path, stem, checked.type, checked.sha256)
            PartialFile(check.plan.path).discard()
        except OSError as error:
            self._state.fail(error)
            raise Stopped from error
        return HeldFile(
            final_url=mask_url(response.url),
            path=path,
            type=checked.type,
            bytes=checked.bytes,
            sha256=checked.sha256,
            fetched_at=response.meta.get("cache_timestamp") or self._clock.wall(),
            name=name or None,
            signals=its_signals,
        )

    async def missing(self, path: str, size: int) -> bool:
        if await self.store.has(path, size):
            return False
        self.store.retire(path)
        return True


def _implied_types(chain: RedirectChain) -> list[str]:
    if chain.cited:
        return ["pdf"]
    implied = type_of_url(chain.asked) or type_of_url(chain.url)
    if implied:
        return [implied]
    return []


def _disposition(response: Response) -> str:
    """Browsers too read it as UTF-8 if it is that."""
    value = response.headers.get("Content-Disposition") or b""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace")


def _check_of(response: Response) -> FileCheck:
    check = context_of_answer(response).check
    assert isinstance(check, FileCheck)
    return check
