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
    OVERLAY = 7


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
# The words of a class or an id. A star stands for any letters.
_WORDS = {
    Job.OVERLAY: """
        *cookie-?banner* *cookie-?bar cookies?-?(notice|law|consent|message|warning|policy|popup)* consent gdpr
    """,
    Job.SURROUND: """
        editsection headerlink screen-reader-text sr-only visually-?hidden skip-link jump-link
        lastmod docinfo printfooter catlinks navheader navfooter
    """,
    Job.COMMENTS: "comment comments commentlist disqus respond kommentar kommentare commentaires comentarios",
    Job.FURNITURE: """
        *sidebar* aside *footer* masthead topbar toolbar widget-area
        nav navi navbar navbox subnav *navigation* menu *breadcrumb* pagination pager prev previous
        related* recommend* trending popular recent read-next next-post more-stories more-news outbrain taboola
        sharing share* shariff social* follow *newsletter* subscri* signup login search filters feedback
        ads advert* sponsor* promo cta *popup* modal *cookie* bio disclaimer copyright noprint nocontent
    """,
    Job.DETAIL: """
        byline author date timestamp last-?updated last-?modified meta metadata tags categories *caption credits?
        attribution avatar badge signature rating likes vote print actions buttons controls next latest ad toc
    """,
    Job.PANEL: "accordion* answer faq* collaps* tab tabs tabpanel pane panel toggle spoiler",
    Job.COPY: "mobile desktop tablet hidden hide visible d-none clone cloned duplicate",
}
# With no other word beside them, these leave no doubt.
_SURROUND_NAMES = re.compile(
    r"(?:site-|page-|main-|left-|right-)?(?:side-?bar|footer|widget-area)(?:-left|-right)?"
    r"|(?:related|recent|popular)-(?:posts|articles)"
)
# Such a name tells of the element's state, subject or style, and not of its job.
_NOT_A_JOB = re.compile(
    r"(?:has|no|not|with|without|is|category|tag|type|format|overflow)[-_]|__next|.*[\[(:]|.*[-_](?:has|with|no)[-_]"
)
# An <aside> of this class belongs to the text.
_NOTE = re.compile(r"note|admonition|callout|warning|\btip|topic|infobox")
# The id of these is made from their words, for links to point at.
_ANCHOR_TAGS = {"h1", "h2", "h3", "h4", "h5", "h6", "dt", "span", "a"}
_SECTION = re.compile(r"(?:ref)?sect(?:ion\b(?!-)|\d)|chapter|level\d|table$|figure|example")

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_LONGEST_NAMES = 300


def _pattern(words: str) -> re.Pattern[str]:
    choices = "|".join(words.replace("*", "[a-z]{0,20}").split())
    return re.compile(f"(?<![a-z])(?:{choices})(?![a-z])")


_BY_TAG = {tag: job for job, tags in _TAGS.items() for tag in tags.split()}
_BY_ROLE = {role: job for job, roles in _ROLES.items() for role in roles.split()}
_PATTERNS = {job: _pattern(words) for job, words in _WORDS.items()}
_ANY_JOB = _pattern(" ".join(_WORDS.values()))


def job_of(tag: str, attributes: dict[str, str | None]) -> Job:
    classes = (attributes.get("class") or "")[:_LONGEST_NAMES]
    job = _job_by_class(tag, classes)
    if "id" in attributes and tag not in _ANCHOR_TAGS and not _SECTION.match(classes):
        job = max(job, _job_by_name((attributes["id"] or "")[:_LONGEST_NAMES]))
    if "role" in attributes:
        job = max(job, _BY_ROLE.get(attributes["role"] or "", job))
    if attributes.get("rel") in ("prev", "next") or attributes.get("itemprop") in ("author", "datePublished"):
        job = max(job, Job.DETAIL)
    return job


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
    words = _WORD_START.sub("-", name).lower()
    if not _ANY_JOB.search(words):
        return Job.NONE
    if _SURROUND_NAMES.fullmatch(words):
        return Job.SURROUND
    return next(job for job, pattern in _PATTERNS.items() if pattern.search(words))
