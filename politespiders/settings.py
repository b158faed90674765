"""The project's settings. The add-on does the wiring; docs/settings.md lists what can be set."""

from importlib.util import find_spec

BOT_NAME = "politespiders"
SPIDER_MODULES = ["politespiders.spiders"]
SPIDER_LOADER_CLASS = "politespiders.spiderloader.SpiderLoader"
COMMANDS_MODULE = "politespiders.commands"
ADDONS = {"politespiders.Addon": 0}

LOG_LEVEL = "WARNING"
LOG_VERSIONS: list[str] = []  # the report lists them
FEED_EXPORT_ENCODING = "utf-8"
ASYNCIO_EVENT_LOOP = "uvloop.Loop" if find_spec("uvloop") else None
