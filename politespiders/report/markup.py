"""Fills the HTML templates. Every value that a template prints is masked and escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from politespiders import __version__
from politespiders.policy.secrets import mask
from politespiders.policy.text import duration, printable, printable_lines
from politespiders.report.units import count, moment, seconds, size, some

_LONGEST_LINK_TEXT = 200


def render(template: str, **values: object) -> bytes:
    """`template` is a path inside the package, such as `report/page.html`."""
    return _environment.get_template(template).render(values).encode()


def _shown(value: object) -> str:
    """What `{{ value }}` prints, before it is escaped."""
    if value is None:
        return ""
    if isinstance(value, Markup):
        return value
    if isinstance(value, int):
        return f"{value:,}"
    return printable(mask(str(value)))


def _link(url: str) -> Markup:
    """Only an http or https URL can be clicked."""
    text = mask(url)  # before the cut, which could leave half a secret
    if len(text) > _LONGEST_LINK_TEXT:
        text = text[:_LONGEST_LINK_TEXT] + "…"
    if not url.startswith(("http://", "https://")):
        return escape(_shown(text))
    return Markup('<a href="{}" rel="noreferrer">{}</a>').format(_shown(url), _shown(text))


def _lines(text: str) -> Markup:
    """Text that keeps its line breaks."""
    text = mask(text).expandtabs().replace("\r\n", "\n").replace("\r", "\n")
    return escape(printable_lines(text))


_environment = Environment(
    loader=PackageLoader("politespiders", "."),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    optimized=False,  # a template is filled once, so optimizing it costs more than it saves
)
_environment.globals.update(
    version=__version__,
    count=count,
    duration=duration,
    lines=_lines,
    link=_link,
    moment=moment,
    seconds=seconds,
    size=size,
    some=some,
)
