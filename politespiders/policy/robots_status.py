"""What the HTTP status of a robots.txt means, by RFC 9309."""

from enum import Enum, auto

from politespiders.policy.failures import Kind, status_failure


class RobotsStatus(Enum):
    RULES = auto()  # the body is the file
    REDIRECT = auto()  # if it cannot be followed to its end, the file counts as absent
    ABSENT = auto()  # there are no rules
    UNREACHABLE = auto()  # the rules are not known, so nothing is allowed

    @classmethod
    def of(cls, status: int | None) -> "RobotsStatus":
        """None stands for no answer."""
        if status is None or status < 200:
            return cls.UNREACHABLE
        if status < 300:
            return cls.RULES
        failure = status_failure(status)
        if not failure:
            return cls.REDIRECT
        if failure.kind is Kind.TRANSIENT:
            return cls.UNREACHABLE
        return cls.ABSENT
