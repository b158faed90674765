"""The arguments that say what is made of a page: in `crawl site`, and in `reparse`."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import NamedTuple

from politespiders.crawling.arguments import Arguments
from politespiders.crawling.parsers import absolute, load_parser
from politespiders.policy.errors import InputError
from politespiders.readers.html.facts import FieldChoice
from politespiders.store.keys import key_of

PARSER_ARGUMENTS = ("parser", "content", "markdown")


class ParserChoice(NamedTuple):
    parser: str  # the user's, if any
    fields: FieldChoice | None  # of the built-in one. Beside the user's, only to compare pages by

    @classmethod
    def of(cls, arguments: Arguments) -> "ParserChoice":
        """The parser is loaded, so that a mistake shows before any work."""
        fields = FieldChoice(content=arguments.flag("content", default=True), markdown=arguments.flag("markdown"))
        parser = arguments.text("parser")
        if not parser:
            if fields.markdown and not find_spec("html_to_markdown"):
                raise InputError("On this system markdown needs the extra `markdown`: install politespiders[markdown]")
            return cls("", fields)
        load_parser(parser)
        return cls(parser, FieldChoice() if fields.content else None)

    @property
    def mark(self) -> str:
        """Differs where the lines of one page would."""
        return key_of(self.parser or str(tuple(self.fields or ()))).hex()[:6]


def named_in(arguments: Mapping[str, str]) -> dict[str, str]:
    """As they are kept for later runs."""
    named = {name: arguments[name].strip() for name in PARSER_ARGUMENTS if name in arguments}
    if named.get("parser") and Arguments(named).flag("markdown"):
        raise InputError("markdown is a field of the built-in parser, which yours replaces. Leave out one of the two.")
    if "parser" in named:
        named["parser"] = absolute(named["parser"])
    return named
