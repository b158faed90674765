"""A site that gives one and the same small page for many files is keeping us out, whoever has made that page."""

from dataclasses import dataclass, field

from politespiders.policy.failures import Failure, Reason
from politespiders.policy.pace import STRIKES
from politespiders.politeness.pacer import Pacer

SMALL_BYTES = 32_768
_MOST_FILES = 2 * STRIKES


@dataclass(slots=True)
class SameAnswer:
    digest: str
    files: set[bytes] = field(default_factory=set)  # the keys of those in whose place it came

    @property
    def failure(self) -> Failure | None:
        """What each of those files has failed with, once they are many."""
        if len(self.files) < STRIKES:
            return None
        return Failure(Reason.CHALLENGE, f"the site gave the same small page for {STRIKES} or more files in a row")

    @property
    def hold(self) -> Failure | None:
        """Why the site is asked no more. Strikes would not do: a landing page between two files clears those."""
        if len(self.files) < _MOST_FILES:
            return None
        return Failure(Reason.SITE_DOWN, f"it gave the same small page for {len(self.files)} files in a row")


class Refusals:
    """Each site's last answer that was no file."""

    def __init__(self, pacer: Pacer) -> None:
        self._pacer = pacer
        self._last: dict[str, SameAnswer] = {}

    def note(self, url: str, key: bytes, digest: str) -> SameAnswer:
        """`url` gave this answer in place of the file with that key."""
        site = self._pacer.site(url)
        answer = self._last.get(site.site)
        if not answer or answer.digest != digest:
            answer = SameAnswer(digest)
            self._last[site.site] = answer
        answer.files.add(key)
        site.down = site.down or answer.hold
        return answer

    def forget(self, url: str) -> None:
        """Its site has given something else."""
        self._last.pop(self._pacer.name_of(url), None)
