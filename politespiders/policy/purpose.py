"""What a request is for."""

from enum import StrEnum, auto


class Purpose(StrEnum):
    ROBOTS = auto()
    PAGE = auto()
    FILE = auto()
    SITEMAP = auto()
    API = auto()
