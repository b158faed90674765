"""What each reason and rule means, and what to do next."""

from politespiders.policy.failures import CERTIFICATE, is_certificate_fault
from politespiders.store.totals import Totals

KINDS = {
    "transient": "These may pass. The same command tries them again.",
    "permanent": "Asking again will not help, unless something changes. Then add -a retry=REASON.",
    "refused": "The site said no, or we declined to ask. With -a retry=REASON the rules still apply.",
    "deferred": "These are still queued.",
}

_NEXT = {
    "timeout": "The server was too slow. Run again later, or raise DOWNLOAD_TIMEOUT.",
    "dns": "The host name was not found. Check its spelling and your connection.",
    "connection": "The server could not be reached, or hung up. Run again later.",
    "tls": "The secure connection failed. Look at it in a browser, and tell the site's owner.",
    "rate_limited": "The site asked us to slow down. Raise DOWNLOAD_DELAY before running again.",
    "server_error": "The server had a fault. Run again later.",
    "truncated": "The answer broke off before its end. Run again; if it repeats, the site's copy is damaged.",
    "robots_unreachable": "robots.txt could not be read, so nothing else was asked for. Run again later.",
    "not_found": "There is nothing at this address. Correct it, or look in a web archive.",
    "client_error": "The server rejected the request. Look at the address in a browser.",
    "invalid_url": "This is no http or https address. Correct it in your list.",
    "redirect_loop": "The redirects never end. The site may want a login; look at it in a browser.",
    "too_large": "It is over the size limit. Raise POLITE_MAX_PAGE_SIZE or DOWNLOAD_MAXSIZE if you want it.",
    "invalid_content": "It is not the kind of file expected, often a login or error page. Look at it in a browser.",
    "parser_error": "The parser failed on it. Mend the parser, then add -a retry=parser_error.",
    "component_error": "A middleware or pipeline raised an error. Mend it, then add -a retry=component_error.",
    "robots_disallowed": "robots.txt rules it out. Ask the site's owner, or look for an API or a data dump.",
    "forbidden": "The site denies us access. Ask its owner for permission.",
    "challenge": "The site put up a bot check, which we never evade. Ask its owner for access.",
    "rights_reserved": "The site reserves it from the use that POLITE_USE names. Ask its owner for a licence.",
    "no_identity": "The request's user agent held no contact address. Add one.",
    "private_address": "A public site led to a private address. If you want it, give it as a seed.",
    "visit_time": "The site takes robots only at certain hours. Run again then.",
    "long_wait": "The site's next turn was too far off. Run again then, or raise POLITE_MAX_WAIT.",
    "site_down": "Several URLs in a row failed, so we left the site alone. Check that it is up and has not banned us.",
    "request_cap": "The cap on requests was reached. Run again, or raise POLITE_MAX_REQUESTS.",
    "cache_miss": "It is not in the cache. Run with POLITE_CACHE=use to fetch it.",
    "budget": "max_urls_per_host or top_n held it back. Each run takes more.",
    "stopped": "The run ended before its turn. Run the same command again.",
    "depth": "It lies deeper than the depth allows. Raise -a depth to reach it.",
    "external": "It is off the seeds' sites. Add it as a seed, or add -a external=true.",
    "deny": "It matches the deny pattern. Change that to reach it.",
    "allow": "It does not match the allow pattern. Change that to reach it.",
    "nofollow": "The site marks every link to it nofollow. If you want it, give it as a seed, or add -a take=nofollow.",
    "scope": "It is outside the seeds' hosts or folders. Widen -a scope to reach it.",
    "same_page": "Another URL of the same page is fetched in its place. To fetch both, add -a take=same_page.",
    "action": "It logs in, edits, sorts or the like, and gives no page of its own. To fetch it, add -a take=action.",
    "low_yield": "On this site its shape of URL has kept giving nothing new. To fetch it, add -a take=low_yield.",
    "lastmod": "The last refresh did not ask for it, as its sitemap says that it is unchanged.",
    "media": "It links to a document or to media. Name its type in -a files to download it.",
    "not_a_page": "The server announced something other than a page. Name its type in -a files to download it.",
    "trap": "Its address keeps growing or repeating, as in an endless calendar. If you want it, give it as a seed.",
}
# For a seed that gave next to nothing, where the advice for one URL would not fit.
_FOR_SEEDS = {
    "needs_javascript": "Its pages are built by scripts. Try -a sitemaps=true, or look for the API that they call.",
    "nofollow": "It marks its links nofollow. With the owner's leave, add -a take=nofollow; or try -a sitemaps=true.",
    "allow": "No link of it matches allow. Let its listing pages through with allow_2, or add -a sitemaps=true.",
    "deny": "Its links match deny. Narrow that.",
    "scope": "Its links lead out of its host or folder. Give a seed further up, or widen -a scope.",
    "same_page": "It redirects to a page of another seed.",
}
_CERTIFICATE_REMEDY = (
    "If a browser accepts the certificate, name a PEM file with its issuer's (or your proxy's) in the environment"
    " variable SSL_CERT_FILE. If not, tell the site's owner. -s DOWNLOAD_VERIFY_CERTIFICATES=0 goes without the check."
)


def certificate_advice(totals: Totals) -> str:
    _, site, detail = next(iter(totals.certificates.values()))
    why = detail.partition(f"{CERTIFICATE}: ")[2].rstrip(".")
    return (
        f"A certificate could not be verified for {totals.certificate_faults:,} of the failed URLs,"
        f" as at {site} ({why}). {_CERTIFICATE_REMEDY}"
    )


def advice_for_all(reason: str, totals: Totals) -> str:
    """For all the URLs that failed for this reason."""
    if not (faults := totals.certificates.get(reason)):
        return advice(reason)
    if faults.urls == totals.failures[reason]:
        return advice(reason, faults.detail)
    return f"For {faults.urls:,} of them: {advice(reason, faults.detail)} For the others: {advice(reason)}"


def remedy(problem: str, totals: Totals) -> str:
    """`allow_2` gets that of `allow`."""
    return _FOR_SEEDS.get(problem.rstrip("_0123456789")) or advice_for_all(problem, totals)


def advice(reason: str, detail: str | None = None) -> str:
    """`deny_2` and `trap_length` get that of their family."""
    if is_certificate_fault(detail):
        return f"{CERTIFICATE.capitalize()}. {_CERTIFICATE_REMEDY}"
    return _NEXT.get(reason) or _NEXT.get(reason.partition("_")[0], "")
