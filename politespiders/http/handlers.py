"""Whether requests leave through our own download handler, the only one whose connections we can see."""

from scrapy.settings import BaseSettings
from scrapy.utils.python import global_object_name

OUR_HANDLER = "politespiders.transport.handler.HttpHandler"


def path_of(component: str | type) -> str:
    if isinstance(component, str):
        return component
    return global_object_name(component)


def other_handlers(settings: BaseSettings) -> dict[str, str]:
    """By scheme. Ask once all add-ons have had their say."""
    handlers = settings.getdict("DOWNLOAD_HANDLERS")
    paths = {scheme: path_of(handlers[scheme]) for scheme in ("http", "https") if handlers.get(scheme)}
    return {scheme: path for scheme, path in paths.items() if path != OUR_HANDLER}
