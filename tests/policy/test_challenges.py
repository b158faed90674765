import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.challenges import challenge_of

CHECKS = [
    ("Anubis", 200, '<script id="anubis_challenge" type="application/json">{}</script>'),
    ("Cloudflare", 403, "<script>window._cf_chl_opt={};</script>"),
    ("Cloudflare", 403, "<title>Attention Required! | Cloudflare</title>"),
    ("AWS WAF", 202, "<script>window.gokuProps = {};</script>"),
    ("DataDome", 403, '<script src="https://ct.captcha-delivery.com/c.js"></script>'),
    ("Imperva", 200, '<iframe src="/_Incapsula_Resource?SWUDNSAI=31"></iframe>'),
    ("Imperva", 200, '<script src="/_Incapsula_Resource?SWJIYLWA=1">\n</script>\n<body>\n</body>'),
    ("PerimeterX", 403, '<div id="px-captcha"></div>'),
    ("Akamai", 200, '<script>xhr.open("POST", "/_sec/verify?provider=interstitial")</script>'),
    ("DDoS-Guard", 403, '<script src="/.well-known/ddos-guard/js-challenge/index.js"></script>'),
    ("Fastly", 200, '<title>Client Challenge</title><script src="/_fs-ch-1Ab/script.js"></script>'),
    ("Fastly", 200, '<link href="/_fs-ch-1Ab/assets/styles.css" rel="stylesheet"><title>Un instant</title>'),
    ("PubMed Central", 200, '<script>const POW_COOKIE_NAME = "cloudpmc-viewer-pow"</script>'),
    ("Sucuri", 307, "<script>var sucuri_cloudproxy_js='';</script>"),
]


def vendor_of(status, page="", headers=()):
    return challenge_of(status, lambda name: dict(headers).get(name, ""), page.encode())


@pytest.mark.parametrize(
    ("vendor", "status", "header"),
    [
        ("Cloudflare", 403, ("cf-mitigated", "challenge")),
        ("Cloudflare", 200, ("cf-mitigated", "Challenge")),
        ("AWS WAF", 202, ("x-amzn-waf-action", "challenge")),
        ("AWS WAF", 405, ("x-amzn-waf-action", "captcha")),
        ("Vercel", 429, ("x-vercel-mitigated", "challenge")),
    ],
)
def test_named_by_header(vendor, status, header):
    assert vendor_of(status, headers=[header]) == vendor


@pytest.mark.parametrize(("vendor", "status", "markup"), CHECKS)
def test_named_by_markup_but_not_by_writing_about_it(vendor, status, markup):
    assert vendor_of(status, f"<!DOCTYPE html><html>{markup}</html>") == vendor
    assert vendor_of(status, f"<html><h1>{vendor}</h1><code>{html.escape(markup, quote=False)}</code>") is None
    assert vendor_of(200, f"# Notes on {vendor}\n{markup}") is None


@pytest.mark.parametrize("status", [200, 403, 404, 503])
@pytest.mark.parametrize(
    "markup",
    [
        "<script>a.src='/cdn-cgi/challenge-platform/scripts/jsd/main.js'</script>",
        '<form><div class="cf-turnstile"></div><div class="g-recaptcha"></div></form>',
        '<script src="/_Incapsula_Resource?SWJIYLWA=1"></script>',
        '<script src="https://js.datadome.co/tags.js"></script>',
        "<script>window._pxAppId = 'PX1';</script>",
        "<title>Just a moment...</title>",
        '<title>Shop</title><script src="/_fs-ch-1Ab/challenge.js"></script>',
        '<title>News</title><img src="https://a.test/_fs-ch-1Ab/assets/errorIcon.svg">',
        "<title>Client Challenge</title><p>Its assets lie under <code>/_fs-ch-1Ab/</code>.</p>",
    ],
)
def test_ordinary_pages_behind_these_products(status, markup):
    assert vendor_of(status, f"<html>{markup}<body>Hello</body>", {"server": "cloudflare", "cf-ray": "1"}) is None


@settings(derandomize=True)
@given(st.sampled_from(CHECKS), st.text())
def test_no_prose_is_a_check(check, prose):
    _, status, markup = check
    assert vendor_of(status, f"<p>{html.escape(prose + markup + prose, quote=False)}</p>") is None
