"""What a check can conclude."""

from typing import NamedTuple

from politespiders.policy.failures import Failure, Reason
from politespiders.policy.text import printable

# Every type that some content may be saved as, the most fitting first: a docx is also a zip.
Types = tuple[str, ...]


class Checked(NamedTuple):
    type: str
    bytes: int
    sha256: str
    failure: Failure | None


class Invalid(Exception):
    """The content is not what was wanted."""

    reason = Reason.INVALID_CONTENT

    @property
    def failure(self) -> Failure:
        return Failure(self.reason, printable(str(self)[:300]))


class Truncated(Invalid):
    """The content is of the right type, but lacks its end."""

    reason = Reason.TRUNCATED
