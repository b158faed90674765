"""Pages on which an HTML parser takes far more than its usual time or memory, and some that only look so."""


def numbered(pattern, count):
    return "".join(pattern % number for number in range(count))


HOSTILE = {
    "tags": "<br>" * 500_001,
    "nested": "<div>" * 100_000,
    "end tags that close nothing": "<span><div></span>" * 30_000,
    "end tags in comments": "<div><!--</div>-->" * 30_000,
    "end tags in values": '<div title="></div>">' * 30_000,
    "attributes": "<a " + numbered('a%d=">" ', 20_000) + ">",
    "stray end tags": "<span>" * 500 + "</x>" * 30_000,
    "names": numbered("<body a%d>", 20_000),
    "many reopened": "<p>" + numbered("<b id=%d>", 500) + "<p>x" * 4000,
    "reopened by few tags": "<p>" + numbered("<b id=%d>", 500) + "<p>x" * 2000,
    "one large reopened": '<p><a href="' + "x" * 1_000_000 + '">' + "<p>x" * 4000,
    "long base": '<base href="/' + "x" * 100_000 + '/">' + numbered("<a href=%d></a>", 1000),
    "in noscript": "<noscript><a href=x>" + "<div>" * 100_000,
}
SLOPPY = {
    "deep": "<div>" * 512,
    "table": "<table>" + numbered("<tr><td><font size=2><p><b>%d<td><a href=a>b", 5000),
    "list": "<ul>" + numbered("<li><a href=%d>x", 20_000),
    "script": "<script>" + "if (a<b) c('<div>');" * 30_000 + "</script>",
    "drawing": "<svg>" + '<path d="M0 0"/>' * 30_000 + "</svg>",
}
