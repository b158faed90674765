"""Pages on which an HTML parser takes far more than its usual time or memory, and some that only look so."""


def numbered(pattern, count):
    return "".join(pattern % number for number in range(count))


HOSTILE = {
    "nested": "<div>" * 200_000,
    "many reopened": "<p>" + numbered("<b id=%d>", 500) + "<p>x" * 4000,
    "one large reopened": '<p><a href="' + "x" * 1_000_000 + '">' + "<p>x" * 4000,
    "long base": '<base href="/' + "x" * 100_000 + '/">' + numbered("<a href=%d></a>", 1000),
    "tags": "<br>" * 2_400_000,
}
SLOPPY = {
    "stray end tags": "<span>" * 500 + "</x>" * 30_000,
    "deep": "<div>" * 512,
    "table": "<table>" + numbered("<tr><td><font size=2><p><b>%d<td><a href=a>b", 5000),
    "list": "<ul>" + numbered("<li><a href=%d>x", 20_000),
    "script": "<script>" + "if (a<b) c('<div>');" * 30_000 + "</script>",
    "drawing": "<svg>" + '<path d="M0 0"/>' * 30_000 + "</svg>",
}
