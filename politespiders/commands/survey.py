"""`scrapy survey INPUT...`: what do sites ask for?"""

import os
from collections.abc import Iterable
from pathlib import Path

from politespiders.command import Answer, PoliteCommand
from politespiders.policy.errors import InputError


class Command(PoliteCommand):
    takes = "INPUT..."

    def short_desc(self) -> str:
        return "Study the pace that sites ask for, in WARC files, folders of robots.txt files or a list of sites"

    def answer(self, args: list[str]) -> Answer:
        from politespiders.readers.lists.reading import Entry, read_list
        from politespiders.store.lookup import output_folder
        from politespiders.survey import describe, is_survey_file, run_survey

        config, paths = self.config(), []
        entries: list[Entry] = []
        for arg in args:
            # Unlike pathlib's, this check says False for a list too long to be a path.
            if os.path.exists(arg) and is_survey_file(Path(arg)):  # noqa: PTH110
                paths.append(Path(arg))
            elif arg.lower().endswith((".warc", ".warc.gz")) and "://" not in arg:  # else it would pass for a domain
                raise InputError(f"{arg} is not a WARC file that can be read from {Path.cwd()}. Check the path.")
            else:
                entries += read_list(arg)
        if not paths and not any(entry.url for entry in entries):
            raise InputError("The input names no site. Give WARC files, a folder of robots.txt files, or a list.")

        folder = output_folder(config.folder, "survey")
        fetched: Iterable[tuple[str, int | None, bytes]] = ()
        left_out: dict[str, int] = {}
        if entries:
            from politespiders.command_crawls.survey import LiveSites

            if config.cache == "only":
                raise InputError("A survey of a list of sites needs the network. Unset POLITE_CACHE=only.")
            sites = LiveSites(entries)
            fetched, left_out = sites.fetch(self.settings, folder), sites.left_out
            if not paths and not sites.asked:
                raise InputError(f"No site could be asked ({_listed(left_out)}). Run the same command later.")
        summary = run_survey(paths, fetched, config.robots_agent or self._agent(), folder)
        lines = describe(summary) + [f"Not asked, and left out: {_listed(left_out)}."] * bool(left_out)
        return summary | {"not_asked": dict(left_out)}, lines

    def _agent(self) -> str:
        """The one that a crawl would use; empty in place of Scrapy's own."""
        from politespiders.config import is_named

        settings = self.settings
        if is_named(settings, "USER_AGENT"):
            return str(settings["USER_AGENT"] or "")
        return str(settings["POLITE_USER_AGENT"] or os.environ.get("POLITE_USER_AGENT", ""))


def _listed(reasons: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {reason}" for reason, number in reasons.items())
