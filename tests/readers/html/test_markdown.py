import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.readers.html.pages import fields, links, paragraphs, prose


def markdown(markup):
    return fields(markup, content=False, markdown=True)["markdown"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<h2>Kinds</h2><ol><li>Queen<li><b>Worker</b></ol>", "## Kinds\n\n1. Queen\n2. **Worker**"),
        ("<table><tr><th>Year<th>Hives<tr><td>2025<td>14</table>", "| Year | Hives |\n| --- | --- |\n| 2025 | 14 |"),
        ('<table onclick="go()"><tr><td colspan=2>a<tr><td>b<td>c</table>', "| a | |\n| --- | --- |\n| b | c |"),
        ("<pre><code>if a &lt; b:\n    c()</code></pre>", "```\nif a < b:\n    c()\n```"),
        ('<p>See <a href="//me:secret@b.test/x#y">this</a>.</p>', "See [this](https://b.test/x#y)."),
        ('<p>See <a href="../x">this</a><a href="/y"><img src="z"></a>.</p>', "See [this](https://a.test/x)."),
        ('<p>See <a href=" javascript:go()">this</a>.</p><script>go()</script>', "See this."),
        ("<p>Write &lt;script&gt; first.</p>", "Write \\<script> first."),
        ("<h2>Why?</h2><div hidden><ruby>蜜<rt>みつ</rt></ruby></div>", "## Why?\n\n蜜"),
        ("<table><tr><td><h2>Left</h2>One<td>Two</table>", "## Left\n\nOne\n\nTwo"),
    ],
)
def test_the_main_content_keeps_its_structure(markup, expected):
    page = f"<nav>{links('Menu')}</nav><main><h1>Bees</h1>{paragraphs('hives')}{markup}<div class=share>Share</div>"
    assert markdown(page) == f"# Bees\n\n{prose('hives')}\n\n{expected}"


SOUP = (
    "<b> </b> <i> </i> <del> <p> <table> <tr> <td> <h2> <ul> <li> <br> <img> <sub> <mark> <a\thref=javascript:x> </a> "
    "<object\tdata=javascript:x> <blockquote\tcite=javascript:x> &lt;x&gt; w . |"
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(SOUP.split(" ")), min_size=5))
def test_no_html_and_no_script_gets_through(parts):
    found = markdown("".join(parts)) or ""
    assert "<" not in found.replace("\\<", "")
    assert "javascript:" not in found
