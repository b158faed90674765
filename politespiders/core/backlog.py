"""How many URLs wait, for the servers' lines, progress and the closing lines."""

from collections import Counter


class Backlog:
    def __init__(self) -> None:
        self._queues: list[Counter[str]] = []

    @property
    def has_queues(self) -> bool:
        """Whether a queue of ours is in use."""
        return bool(self._queues)

    def add_queue(self) -> Counter[str]:
        """The queue keeps these counts, by site, up to date."""
        self._queues.append(Counter())
        return self._queues[-1]

    def of(self, site: str) -> int:
        return sum(queue[site] for queue in self._queues)

    def by_site(self) -> Counter[str]:
        return sum(self._queues, Counter())
