"""Bot checks: pages that stand in for the one we asked for. They are named, never evaded."""

import re
from collections.abc import Callable

_HEADERS = (
    ("Cloudflare", "cf-mitigated", ("challenge",)),
    ("AWS WAF", "x-amzn-waf-action", ("challenge", "captcha")),
    ("Vercel", "x-vercel-mitigated", ("challenge",)),
)

# Only what the interstitial itself holds. The sensors that these vendors add to ordinary pages are left out.
_MARKERS_IN_ANY_STATUS = (
    ("Imperva", b"/_Incapsula_Resource?SWUDNSAI"),
    ("Imperva", b"/_Incapsula_Resource?CWUDNSAI"),
    ("Akamai", b"/_sec/verify?provider="),
    ("Akamai", b'id="sec-if-cpt-container"'),
    ("Sucuri", b"sucuri_cloudproxy_js="),
    ("PubMed Central", b'"cloudpmc-viewer-pow"'),
)
_MARKERS = (
    *_MARKERS_IN_ANY_STATUS,
    ("Cloudflare", b"_cf_chl_opt"),
    ("Cloudflare", b"cf-browser-verification"),
    ("Cloudflare", b"<title>Attention Required! | Cloudflare"),
    ("AWS WAF", b"window.gokuProps"),
    ("DataDome", b"ct.captcha-delivery.com/"),
    ("PerimeterX", b'"px-captcha"'),
    ("PerimeterX", b"window._pxJsClientSrc"),
    ("DDoS-Guard", b"/.well-known/ddos-guard/js-challenge"),
    ("DDoS-Guard", b"/.well-known/ddos-guard/ddg-captcha-page"),
)
_ANUBIS = (b'<script id="anubis_challenge"', b'<script id="anubis_version"')
# Ordinary pages may load a script from Fastly's folder too, so the check is known by its title or its style sheet.
_FASTLY_FOLDER = b"/_fs-ch-"
_FASTLY = re.compile(rb"<title>\s*Client Challenge\s*</title>|<link [^<>]{0,200}/_fs-ch-\w+/assets/styles\.css")
# Imperva's sensor is a check when the page holds nothing else.
_IMPERVA_STUB = re.compile(rb'/_Incapsula_Resource\?[^"]{0,200}">\s*</script>\s*(?:</head>\s*)?<body>\s*</body>')
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,200}<")

# A check is a small page, so most successful answers are cleared by their size alone.
_STUB_BYTES = 4096
_PAGE_BYTES = 32768
_REFUSAL_BYTES = 262144


def challenge_of(status: int, header: Callable[[str], str], body: bytes) -> str | None:
    """The vendor of the bot check that this answer is, if it is one. `header` gives "" for an absent name."""
    ordinary = status == 200
    for vendor, name, values in _HEADERS[:1] if ordinary else _HEADERS:
        if header(name).strip().lower() in values:
            return vendor
    if (ordinary and len(body) > _PAGE_BYTES) or not _MARKUP.match(body):
        return None
    page = body[:_REFUSAL_BYTES]
    if b'<script id="anubis_' in page and any(tag in page for tag in _ANUBIS):
        return "Anubis"
    if _FASTLY_FOLDER in page and _FASTLY.search(page) and _is_code(page, page.find(_FASTLY_FOLDER)):
        return "Fastly"
    if ordinary and len(page) > _STUB_BYTES:
        return None
    for vendor, marker in _MARKERS_IN_ANY_STATUS if ordinary else _MARKERS:
        if marker in page and _is_code(page, page.find(marker)):
            return vendor
    return "Imperva" if len(page) < 1024 and _IMPERVA_STUB.search(page) else None


def _is_code(page: bytes, at: int) -> bool:
    """Whether this place lies in a tag or a script, rather than in prose about bot checks."""
    in_tag = page.rfind(b"<", 0, at + 1) > page.rfind(b">", 0, at)
    return in_tag or page.rfind(b"<script", 0, at) > page.rfind(b"</script", 0, at)
