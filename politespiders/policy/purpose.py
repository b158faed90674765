"""What a request is for."""

from enum import StrEnum, auto


class Purpose(StrEnum):
    ROBOTS = auto()
    TDMREP = auto()
    PAGE = auto()
    FILE = auto()
    SITEMAP = auto()
    API = auto()


SITE_FILES = (Purpose.ROBOTS, Purpose.TDMREP)  # in which a site states its rules. It need have neither
