"""The audit of the servers that several sites share."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from politespiders.report.gaps import TOLERANCE
from politespiders.report.run_terms import RunTerms
from politespiders.store.history import Sent

_Event = tuple[float, int, str]  # its time, 1 for a start or -1 for an end, and its site


class SharedServer(NamedTuple):
    address: str
    sites: int
    requests: int
    most_at_once: int  # requests under way
    crowded: int  # requests that were sent while other sites had all its places
    examples: list[str]  # its busiest sites


class ServerAudit:
    def __init__(self) -> None:
        # By server, then by run and site: the start and the end of each request.
        self._times: defaultdict[str, defaultdict[tuple[int, str], array[float]]]
        self._times = defaultdict(lambda: defaultdict(lambda: array("d")))

    def add(self, sent: Sent) -> None:
        if sent.server:
            self._times[sent.server][sent.run, sent.site].extend((sent.time, sent.time + (sent.seconds or 0.0)))

    def shared(self, runs: Mapping[int, RunTerms]) -> list[SharedServer]:
        """The most shared first."""
        shared = [server for server, times in self._times.items() if len({site for _, site in times}) > 1]
        found = [self._judge(server, runs) for server in shared]
        return sorted(found, key=lambda server: (-server.crowded, -server.sites, server.address))

    def _judge(self, server: str, runs: Mapping[int, RunTerms]) -> SharedServer:
        requests: Counter[str] = Counter()
        under_way: list[_Event] = []
        holding: defaultdict[int, list[_Event]] = defaultdict(list)  # each run has places of its own
        for (run, site), times in self._times[server].items():
            requests[site] += len(times) // 2
            under_way += _events(site, times, 0.0)
            holding[run] += _events(site, times, runs[run].limits.delay)
        return SharedServer(
            address=server,
            sites=len(requests),
            requests=requests.total(),
            most_at_once=max(accumulate(step for _, step, _ in sorted(under_way)), default=1),
            crowded=sum(_crowded(events, runs[run].limits.places) for run, events in holding.items()),
            examples=[site for site, _ in requests.most_common(3)],
        )


def _events(site: str, times: "array[float]", rest: float) -> Iterator[_Event]:
    for start, end in zip(times[::2], times[1::2], strict=True):
        if end + rest - TOLERANCE > start:
            yield start, 1, site
            yield end + rest - TOLERANCE, -1, site


def _crowded(events: list[_Event], places: int) -> int:
    if not places:
        return 0
    holders: Counter[str] = Counter()
    crowded = 0
    for _, step, site in sorted(events):
        holders[site] += step
        if not holders[site]:
            del holders[site]
        elif step > 0 and len(holders) > places:
            crowded += 1
    return crowded
