"""What a request says of the page that led to it. Download scripts often refuse one that says nothing."""

from politespiders.policy.secrets import mask_url, split_secrets
from politespiders.policy.urls import origin_of, resolve, site_of, split_login

_LONGEST = 4096  # as in browsers; servers refuse much longer headers


def referer_for(url: str, page: str) -> str:
    """Empty where none may be sent."""
    page = split_login(resolve(page) or "")[0]
    if not page or site_of(page) != site_of(url):
        return ""
    if page.startswith("https:") and not url.startswith("https:"):
        return ""
    page = split_secrets(page)[0]
    if len(page) > _LONGEST or mask_url(page) != page:  # a secret in its path, or in a URL that it quotes
        return origin_of(page) + "/"
    return page
