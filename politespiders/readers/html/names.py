"""What an element's tag, role, class and id say about its job on the page."""

import re
from enum import IntEnum
from functools import lru_cache


class Job(IntEnum):
    """Of an element's several names, the one with the highest job counts."""

    NONE = 0
    COPY = 1  # shown on some screens only, so the page may have its text twice
    PANEL = 2  # what a click unfolds
    DETAIL = 3  # a byline, a date or a caption
    FURNITURE = 4  # unless it holds most of the page, for wrappers get such names too
    COMMENTS = 5
    SURROUND = 6  # furniture, however much it holds
    OVERLAY = 7  # never text, not even on a page that has no other


_TAGS = {
    Job.OVERLAY: "dialog",
    Job.SURROUND: "nav aside footer search",
    Job.FURNITURE: "form menu",
    Job.DETAIL: "figcaption label button",
}
_ROLES = {
    Job.OVERLAY: "dialog alertdialog tooltip",
    Job.SURROUND: "navigation banner contentinfo complementary search menu menubar toolbar",
    Job.PANEL: "tabpanel",
}
# Whole words of a class or an id.
_WORDS = {
    Job.SURROUND: "editsection headerlink lastmod printfooter catlinks navheader navfooter",
    Job.COMMENTS: """
        comment comments commentlist disqus respond
        kommentar kommentare commentaires comentarios commenti komentarze reacties
    """,
    Job.FURNITURE: """
        aside masthead topbar toolbar nav navi navbar navbox subnav menu pagination pager prev previous
        related relatedposts trending popular recent outbrain taboola
        share sharebar sharedaddy shares sharing shariff social socials signup login search filters feedback
        ads promo cta modal dialog consent gdpr recommended recommendations bio disclaimer copyright noprint nocontent
    """,
    Job.DETAIL: """
        byline author date timestamp meta metadata tags categories credit credits attribution avatar badge
        rating likes vote print actions buttons controls next latest toc
    """,
    Job.PANEL: "answer faq faqs tab tabs tabpanel pane panel toggle spoiler",
    Job.COPY: "mobile desktop tablet hidden hide visible clone cloned duplicate",
}
# These count wherever they stand in a class or an id.
_PARTS = {
    Job.OVERLAY: """
        cookie-banner cookiebanner cookie-bar cookiebar cookie-notice cookie-law cookiebot
        cookie-consent cookieconsent consent-banner consent-manager
    """,
    Job.SURROUND: "skip-link mw-jump-link",
    Job.FURNITURE: """
        sidebar footer widget-area navigation breadcrumb read-next next-post more-stories more-news
        newsletter subscri advert sponsor popup cookie
    """,
    Job.DETAIL: "caption last-updated lastupdated last-modified",
    Job.PANEL: "accordion collaps",
    Job.COPY: "d-none",
}
# With no other word beside them, these leave no doubt.
_SURROUND_NAMES = re.compile(
    r"(?:site-|page-|main-|left-|right-)?(?:side-?bar|footer|widget-area)(?:-left|-right)?"
    r"|(?:related|recent|popular)-(?:posts|articles)|doc-info|page-id|site-header|ad"
    r"|(?:cookies?-|consent-|gdpr-)?(?:modal|popup)(?:-banner)?|cookies?-(?:message|warning|box|info)"
    r"|(?:[a-z]+-)?(?:screen-reader-text|sr-only|visually-?hidden)"
)
# Such a name tells of the element's state, subject or style, and not of its job.
_NOT_A_JOB = re.compile(
    r"(?:has|no|not|with|without|is|category|tag|type|format|overflow)[-_]"
    r"|.*[-_](?:(?:has|with|no)[-_]|(?:enabled|disabled|allowed|open|closed)$)"
    r"|.*[\[(:]"  # a style with a condition
    r"|__next"  # all of a Next.js page
)
# An <aside> of this class belongs to the text.
_NOTE = re.compile(r"note|admonition|callout|warning|\btip|topic|infobox")
_IN_MANUALS = re.compile(r"sect\d|admonition|toctree|table")
# The id of these is made from their words, for links to point at.
_ANCHOR_TAGS = {"h1", "h2", "h3", "h4", "h5", "h6", "dt", "dl", "li", "tr", "span", "a"}
_SECTION = re.compile(r"(?:ref)?sect(?:ion\b(?!-)|\d)|chapter|level\d|table$|figure|example")

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[a-z]+")
_OTHER_NAMES = {"id", "role", "rel", "itemprop"}
_LONGEST_NAMES = 300

_BY_TAG = {tag: job for job, tags in _TAGS.items() for tag in tags.split()}
_BY_ROLE = {role: job for job, roles in _ROLES.items() for role in roles.split()}
_BY_WORD = {word: job for job, words in _WORDS.items() for word in words.split()}
_BY_PART = {part: job for job, parts in _PARTS.items() for part in parts.split()}
_PART = re.compile("|".join(_BY_PART))


def job_of(tag: str, attributes: dict[str, str | None]) -> Job:
    classes = (attributes.get("class") or "")[:_LONGEST_NAMES]
    job = _job_by_class(tag, classes)
    if _OTHER_NAMES.isdisjoint(attributes):
        return job
    anchor = attributes.get("id")
    if anchor and tag not in _ANCHOR_TAGS and not _SECTION.match(classes):
        job = max(job, _job_by_name(anchor[:_LONGEST_NAMES]))
    if attributes.get("itemprop") == "comment":
        job = max(job, Job.COMMENTS)
    if attributes.get("rel") in ("prev", "next") or attributes.get("itemprop") in ("author", "datePublished"):
        job = max(job, Job.DETAIL)
    return max(job, _BY_ROLE.get(attributes.get("role") or "", job))


def is_authors_box(tag: str, classes: str) -> bool:
    """Whether it is a section or a note of the kind that manuals have."""
    return (tag == "section" and not classes) or bool(_IN_MANUALS.search(classes))


@lru_cache(maxsize=8192)
def _job_by_class(tag: str, classes: str) -> Job:
    if tag == "aside" and _NOTE.search(classes):
        return Job.NONE
    return max([_BY_TAG.get(tag, Job.NONE), *map(_job_by_name, classes.split())])


@lru_cache(maxsize=16384)
def _job_by_name(name: str) -> Job:
    if name.endswith(":hidden"):  # on screens of one size
        return Job.COPY
    if _NOT_A_JOB.match(name):
        return Job.NONE
    if not name.islower():
        name = _WORD_START.sub("-", name).lower()
    name = name.replace("_", "-")
    if _SURROUND_NAMES.fullmatch(name):
        return Job.SURROUND
    jobs = [_BY_WORD[word] for word in _WORD.findall(name) if word in _BY_WORD]
    jobs += [_BY_PART[part] for part in _PART.findall(name)]
    return max(jobs, default=Job.NONE)
