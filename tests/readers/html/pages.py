"""Small pages for the tests of the main content."""

from politespiders.readers.html.page import Page

URL = "https://a.test/dir/page.html"


def fields(markup, url=URL, **options):
    return Page(markup.encode(), url).fields(**options)


def content(markup, url=URL):
    return fields(markup, url)["content"]


def prose(topic, sentences=4):
    return " ".join(f"Sentence {n} tells the reader a little more about {topic} than before." for n in range(sentences))


def paragraphs(*topics):
    return "".join(f"<p>{prose(topic)}</p>" for topic in topics)


def lines(title, *topics):
    return "\n".join([title, *map(prose, topics)])


def links(name, count=6):
    return "<ul>" + "".join(f'<li><a href="/{n}">{name} number {n}</a></li>' for n in range(count)) + "</ul>"
