from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.actions import is_action, may_describe_file, page_behind, registers

SITE = "https://example.org"
HASH = "cb35d07b939d34a67c632be7186d2bd8e0f3b157"

ACTIONS = {
    "any": """
        /login /de/logout /sign-in/ /Account/Login /users/sign_in /forum/login.php /shop/login?next=/cart
        /?logout=1 /user/register /users/password/new /cart /?add-to-cart=7 /cart/add?id=3
        /list?sort=date /list?orderby=price&page=2 /post?print=1 /post/?share=facebook
        /notes?view=diff&n=3 /notes?diff=prev /repo/diff?r1=12&r2=13
    """,
    "MediaWiki": """
        /index.php?title=Bees&action=edit /index.php?title=Bees&action=history /index.php?title=Bees&oldid=12
        /index.php?title=Bees&diff=prev&oldid=12 /index.php?title=Bees&printable=yes /wiki/Bees?action=raw
        /index.php?title=Special%3AUserLogin&returnto=Bees /index.php/Special:WhatLinksHere/Bees
    """,
    "DokuWiki": """
        /doku.php?id=start&do=revisions /doku.php?id=start&do=login&sectok= /doku.php?id=start&do=recent
        /doku.php?id=start&rev=1700000000 /doku.php?id=start&do=media&ns= /start?do=backlink
    """,
    "WordPress": "/wp-login.php?action=lostpassword /wp-admin/ /blog/xmlrpc.php?rsd /post/?replytocom=4",
    "Drupal": "/node/4/edit /comment/reply/node/4/comment /user/password",
    "Joomla": "/index.php?option=com_users&view=remind /component/users/?view=reset",
    "phpBB": "/posting.php?mode=post&f=2 /ucp.php?mode=terms /viewtopic.php?t=4&view=previous",
    "MoinMoin": f"/+history/Home /+meta/Home /+highlight/Home /+show/+{HASH[:32]}/Share /+login",
    "Apache": "/files/?C=N;O=D",
    "Trac": f"""
        /wiki/Bees?action=history /wiki/Bees?action=diff&version=3 /ticket/3?replyto=1 /log/notes?rev={HASH}
        /browser/notes?rev={HASH} /browser/notes?desc=1 /browser?desc=True&order=author /report/3?asc=1&sort=status
        /changeset/{HASH}/notes/history.txt /query?status=new&order=component
    """,
    "Redmine": f"""
        /projects/town/wiki/Bees/history /projects/town/wiki/Bees/2/diff /journals/4/diff?detail_id=4
        /projects/town/repository/notes/revisions/{HASH}/diff /issues?sort=priority%3Adesc%2Cid%3Adesc
        /projects/town/repository/notes/revisions/main/changes/notes /account/register /issues/26?tab=notes
    """,
    "Roundup": "/t/user?@template=register /t/issue?@action=export_csv&@columns=id /t/issue?%40sort=-activity",
    "gitweb": f"""
        /?p=town.git;a=commitdiff;h={HASH} /?p=town.git;a=history;f=README;hb=HEAD /?p=town.git;a=tree;hb={HASH}
        /?p=town.git;a=search;s=bench;st=author /?p=town.git;a=blob;f=README;hb={HASH}
    """,
    "cgit": f"/town/diff/?id={HASH} /town/tree/README?id={HASH} /town/commit/notes?id={HASH} /town/log/?showmsg=1",
    "hgweb": "/annotate/tip/README /diff/10857ddb709e/README /raw-rev/10857ddb709e /shortlog/tip?revcount=14",
    "Gitea": f"""
        /user/login?redirect_to=%2Fbench /user/sign_up /bench/town/blame/branch/main/README /bench/town/_new/main/
        /bench/town/src/commit/{HASH}/README /bench/town/commit/{HASH}.diff /bench/town/issues?sort=farduedate
        /bench/town/wiki/Bees?action=_revision /bench/town/src/branch/main/README?display=source
    """,
    "ViewVC": "/viewvc/town/README?view=log /viewvc/town/README?r1=1.2&r2=1.3",
    "Fossil": """
        /timeline?c=6566dabe7579384e&y=a /timeline?c=2027-01-04+21%3A04%3A00 /wikiedit?name=Sandbox /tktnew
        /timeline?uf=596f860af7a92906 /hexdump?name=474dd85301790f3d /finfo?name=README&m=fd238d92202a607b
    """,
}

PAGES = {
    "any diff": "/ship?view=log /maths/diff /quiz?diff=hard /docs/diff?from=menu",
    "named like an action": """
        /history/ /about/history /share-prices /news/how-to-edit-genes /print /diff /register /registration /sign-up/
        /sign-on/ /checkout/ /CART /carts /log /timeline /blog/commits/ /browser/firefox /compare/a...b
    """,
    "about an action": """
        /docs/login /docs/auth/login/ /help/sign-in?redirectedfrom=MSDN /users/create /account/password /login.html
        /tag/wp-admin/ /reference/files/wp-admin/edit.php /browser/trunk/src/wp-login.php /docs/comment/reply/
        /search?q=login /search?q=a%26action%3Dedit /article?from=/wp-admin/ /article?from=%2Fnode%2F4%2Fedit
    """,
    "a wiki's article": """
        /Login /Register /index.php/Login /wiki/Login /index.php?title=Login /index.php?title=Login&redirect=no
        /doku.php?id=login /wiki?name=Login /wiki/Special:MyLanguage/Bees /wiki/Special:AllPages /wiki/Special_forces
        /wiki/Special:_the_film /doku.php?id=start&do=index /Bees?action=AttachFile /projects/town/wiki/History
    """,
    "another site's parameters": """
        /posting.php?id=12 /mcp.php /index.php?do=profile&id=5 /index.php?do=media /show.php?title=Bees&action=info
        /annotate?id=5 /verses?r1=3&r2=5 /species?order=Lepidoptera /seeds?sort=tomato /api?sort_key=published
        /books?format=print /record?desc=1 /timeline?c=12 /?p=12&a=history /index.php?option=com_users&view=profile
    """,
    "a tracker's own page": f"""
        /ticket/3 /changeset/{HASH} /changeset/{HASH}/town /browser/notes/diff /timeline?from=2026-12-04&daysback=30
        /projects/town/repository/notes/revisions/main/entry/docs/changes /projects/town/repository/entry/diff
        /t/issue?@startwith=50&@pagesize=50 /bench/town/issues?state=closed /viewtopic.php?t=4&start=10
    """,
    "a current file, or a commit": f"""
        /?p=town.git;a=blob;f=README;h={HASH};hb=HEAD /?p=town.git;a=commit;h={HASH} /town/commit/?id={HASH}
        /town/tree/log/ /file/tip/README /file/10857ddb709e/report /bench/town/src/branch/main/login
        /viewvc/town/README?revision=1.3&view=markup /file?name=README&ci=trunk
    """,
}


def cases(table):
    return [pytest.param(SITE + path, id=f"{kind} {path}") for kind, paths in table.items() for path in paths.split()]


@pytest.mark.parametrize("url", cases(ACTIONS))
def test_an_action(url):
    assert is_action(url)


@pytest.mark.parametrize("url", cases(PAGES))
def test_a_page_that_looks_like_an_action(url):
    assert not is_action(url)


def test_the_host_is_not_searched():
    assert not is_action("https://login.php/")


@pytest.mark.parametrize(
    ("view", "page"),
    [
        ("/list?sort=date&page=2", "/list?page=2"),
        ("/list?q=a%20b&orderby=price&order=desc", "/list?q=a%20b"),
        ("/post?replytocom=4", "/post"),
        ("/report/3?asc=1&sort=status&page=2", "/report/3?page=2"),
        ("/t/issue?%40sort=-id&%40startwith=50", "/t/issue?%40startwith=50"),
    ],
)
def test_the_page_behind_a_view(view, page):
    assert page_behind(SITE + view) == SITE + page


@pytest.mark.parametrize("path", ["/list", "/list?page=2", "/login", "/list?resort=date"])
def test_no_page_lies_behind(path):
    assert page_behind(SITE + path) is None


@pytest.mark.parametrize(
    ("path", "beside", "expected"),
    [
        ("/register", "/login", True),
        ("/en/sign-up/", "/en/sign-in/", True),
        ("/register", "/about", False),
        ("/Register", "/login", False),
        ("/registration", "/login", False),
        ("/members/interests/register", "/login", False),
        ("/register?page=2", "/login", False),
    ],
)
def test_registering_needs_a_login_beside_it(path, beside, expected):
    assert registers(SITE + path, [SITE + beside]) is expected


@pytest.mark.parametrize(
    "path",
    [
        "/wiki/File:Report.pdf",
        "/wiki/Datei%3AReport.pdf?uselang=de",
        "/bench/town/blob/main/report.pdf",
        "/bench/town/src/branch/main/notes.txt",
        "/browser/notes/history.txt",
        "/attachment/wiki/Harbour/harbour.pdf",
        "/projects/town/repository/notes/revisions/main/entry/notes.txt",
        "/cgit/town/tree/notes.txt",
        "/file/tip/notes.txt",
        "/viewvc/town/notes.txt?revision=1.3&view=markup",
    ],
)
def test_a_page_about_a_file(path):
    assert may_describe_file(SITE + path)


@pytest.mark.parametrize(
    "path",
    [
        "/report.pdf",
        "/data/tree/heights.csv",
        "/statistics/browser/shares.csv",
        "/_media/wiki:report.pdf",
        "/report.pdf?from=/wiki/File:Report.pdf",
        "/raw-attachment/wiki/Harbour/harbour.pdf",
        "/bench/town/raw/branch/main/report.pdf",
    ],
)
def test_a_file_itself(path):
    assert not may_describe_file(SITE + path)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(" ".join(ACTIONS.values()).split()) | st.text(max_size=20), max_size=3))
def test_a_quoted_url_does_not_make_an_action(parts):
    # Some software divides its query at semicolons, which may reach us escaped.
    quoted = quote("".join(parts).replace(";", ""), safe="")
    url = f"{SITE}/article?from={quoted}"
    assert not is_action(url)
    assert page_behind(f"{url}&sort=date") == url
