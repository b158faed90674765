"""What our commands share. It lives here because Scrapy takes every command class under commands/ for a command.

Every `scrapy` command imports this module and those under commands/, so they import the rest only when they run.
"""

import argparse
import io
import json
import sys
from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from scrapy.commands import ScrapyCommand
from scrapy.settings import Settings

from politespiders.policy.errors import InputError
from politespiders.policy.secrets import mask
from politespiders.policy.text import printable

if TYPE_CHECKING:
    from politespiders.config import Config

Answer = tuple[dict[str, Any], Iterable[str]]
"""For a program, and for a person."""


class PoliteCommand(ScrapyCommand):
    requires_crawler_process = False
    settings: Settings
    takes = ""  # its arguments, as the usage line shows them
    options = ""  # and the options that are its own
    opts: argparse.Namespace

    @abstractmethod
    def answer(self, args: list[str]) -> Answer: ...

    def syntax(self) -> str:
        return f"[options] {self.takes or self.options}".strip()

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print JSON")

    def config(self) -> "Config":
        """Our settings, also in a project that has not enabled the add-on."""
        from politespiders.config import DEFAULTS, Config
        from politespiders.core.logs import mask_secrets

        mask_secrets(self.settings)
        settings = self.settings.copy()
        settings.setdict(DEFAULTS, "default")
        return Config.read(settings)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from politespiders.core.logs import silence
        from politespiders.store.database import StoreError

        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        self.opts = opts
        try:
            self._check(args)
            facts, lines = self.answer(args)
            if opts.json:
                print(json.dumps(_masked(facts), indent=2))
            else:
                print("\n".join(printable(mask(line)) for line in lines))
            sys.stdout.flush()
        except BrokenPipeError:  # as after `| head`
            silence(sys.stdout.fileno())
        except (InputError, StoreError, OSError) as error:
            print(printable(mask(f"Error: {error}")), file=sys.stderr)
            self.exitcode = 1
        except KeyboardInterrupt:
            print("Stopped.", file=sys.stderr)
            self.exitcode = 130

    def _check(self, args: list[str]) -> None:
        name = type(self).__module__.rpartition(".")[2]
        words = filter(None, (name, self.takes, self.options))
        usage = f"Usage: scrapy {' '.join(words)} [--json] [-s POLITE_DIR=FOLDER]"
        most = len(args) if self.takes.endswith("...") else int(bool(self.takes))
        if extra := [arg for arg in args if arg.startswith("-")] or args[most:]:
            raise InputError(f"{extra[0]} was not expected. {usage}")
        if self.takes and not args:
            raise InputError(f"{self.takes.rstrip('.')} is missing. {usage}")


def _masked(value: object) -> object:
    if isinstance(value, dict):
        return {name: _masked(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return mask(value) if isinstance(value, str) else value
