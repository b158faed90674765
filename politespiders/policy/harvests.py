"""How far the reading of a service's list has got, and when it is over."""

from enum import StrEnum, auto
from typing import NamedTuple

MOST_RESTARTS = 3  # in one run
MOST_STALE_PAGES = 5  # that bring only records which came before, since the last new one
MOST_EMPTY_PAGES = 100  # in a row


class Ending(StrEnum):
    NOT_YET = ""
    END = auto()  # of the list
    MAX_RECORDS = auto()
    REPEATS = auto()
    EXPIRED = auto()  # the cursor


class Progress(NamedTuple):
    page: int = 0  # numbers go on when the list is read again, so each names one answer
    held: int = 0  # records
    total: int | None = None  # as announced
    familiar: int = 0  # records that will come again, because the list is being read again
    stale: int = 0
    empty: int = 0
    restarts: int = 0
    gap: bool = False  # whether a lost answer may have taken records with it
    ended: str = Ending.NOT_YET  # an Ending, or its stored value

    @property
    def short(self) -> bool:
        return self.held < (self.total or 0)

    def after(self, came: int, new: int, total: int | None, more: bool, most: int) -> "Progress":
        """Once a page has brought `came` records, `new` of which were kept. `most` is 0 where there is no limit."""
        held = self.held + new
        familiar = self.familiar - (came - new)
        stale = 0 if new else self.stale + (came > 0 and familiar < 0)
        empty = 0 if came else self.empty + 1
        if 0 < most <= held:
            ended = Ending.MAX_RECORDS
        elif not more:
            ended = Ending.END
        elif stale >= MOST_STALE_PAGES or empty >= MOST_EMPTY_PAGES:
            ended = Ending.REPEATS
        else:
            ended = Ending.NOT_YET
        if total is None:
            total = self.total
        return self._replace(held=held, total=total, familiar=familiar, stale=stale, empty=empty, ended=ended)

    def next_page(self) -> "Progress":
        return self._replace(page=self.page + 1)

    def from_the_start(self) -> "Progress":
        return Progress(self.page + 1, self.held, self.total, familiar=self.held, restarts=self.restarts + 1)

    def remark(self, through_pipelines: bool = False) -> str:
        said = f"{self.held:,} record{' is' if self.held == 1 else 's are'} in records.jsonl"
        said += ", but for those that your pipelines dropped." if through_pipelines else "."
        if self.ended == Ending.REPEATS:
            said += " The service kept repeating itself, so the harvest ended there."
        elif self.ended == Ending.EXPIRED:
            said += " The cursor kept expiring. The next run reads the list again; larger pages would help."
        if self.short and self.ended in (Ending.END, Ending.REPEATS):
            said += f" That is fewer than the {self.total:,} that the service announced."
        elif self.short:
            said += f" The whole list has {self.total:,}."
        return said
