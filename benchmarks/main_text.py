"""How well `content` matches labelled pages, and at what cost in CPU, beside trafilatura.

pip install trafilatura
python -m benchmarks.main_text --wcxb web-content-extraction-benchmark --trafilatura trafilatura

The arguments are checkouts of:
- github.com/Murrough-Foley/web-content-extraction-benchmark, by Murrough Foley (CC-BY-4.0). Its test split is used.
- github.com/adbar/trafilatura (Apache-2.0), labelled by Adrien Barbaresi, Lukas Kozmus, Lena Klink and tsolewski.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import trafilatura
from trafilatura.utils import decode_file

from benchmarks.measuring import machine, print_table
from politespiders.readers.html.page import Page


class Labelled(NamedTuple):
    html: str
    labels: dict[str, Any]


def wcxb_pages(checkout: Path) -> Iterator[Labelled]:
    for file in sorted(checkout.glob("test/ground-truth/*.json")):
        html = gzip.decompress((checkout / f"test/html/{file.stem}.html.gz").read_bytes())
        yield Labelled(decode_file(html), json.loads(file.read_bytes())["ground_truth"])


def trafilatura_pages(checkout: Path) -> Iterator[Labelled]:
    for labels in json.loads((checkout / "tests/evaldata.json").read_bytes()).values():
        files = (checkout / "tests" / folder / labels["file"] for folder in ("eval", "cache"))
        yield Labelled(decode_file(next(filter(Path.exists, files)).read_bytes()), labels)


def f1_of_words(texts: Sequence[str], pages: Sequence[Labelled]) -> float:
    """The mean of each page's F1 over its lower-case words."""
    scores = []
    for text, page in zip(texts, pages, strict=True):
        found = Counter(re.findall(r"\w+", text.lower()))
        wanted = Counter(re.findall(r"\w+", (page.labels["main_content"] or "").lower()))
        both = found.total() + wanted.total()
        scores.append(2 * (found & wanted).total() / both if both else 1.0)
    return fmean(scores)


def f1_of_passages(texts: Sequence[str], pages: Sequence[Labelled]) -> float:
    """One F1 over the passages that must, and must not, be in the texts."""
    held: Counter[str] = Counter()
    for text, page in zip(texts, pages, strict=True):
        flat = " ".join(text.split())
        for kind in ("with", "without"):
            held[kind] += sum(" ".join(passage.split()) in flat for passage in page.labels[kind])
    return 2 * held["with"] / (held.total() + sum(len(page.labels["with"]) for page in pages))


def field(html: str, name: str) -> str | None:
    """The time includes parsing, and the page's links and other fields."""
    page = Page(html.encode(), "https://example.org/", "text/html; charset=utf-8")
    return page.fields(content=name == "content")[name]


EXTRACTORS: dict[str, Callable[[str], str | None]] = {
    "our text (content=false)": lambda html: field(html, "text"),
    "our content": lambda html: field(html, "content"),
    f"trafilatura {trafilatura.__version__}": lambda html: trafilatura.extract(html, include_comments=False),
}
SETS = {"wcxb": (wcxb_pages, f1_of_words), "trafilatura": (trafilatura_pages, f1_of_passages)}


def rows_of(name: str, checkout: Path) -> Iterator[list[object]]:
    read, f1 = SETS[name]
    pages = list(read(checkout))
    for extractor, extract in EXTRACTORS.items():
        start = time.process_time()
        texts = [extract(page.html) or "" for page in pages]
        milliseconds = 1000 * (time.process_time() - start) / len(pages)
        yield [name, len(pages), extractor, f"{f1(texts, pages):.3f}", f"{milliseconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in SETS:
        parser.add_argument(f"--{name}", type=Path, metavar="CHECKOUT")
    checkouts = {name: path for name, path in vars(parser.parse_args()).items() if path}
    if not checkouts:
        parser.error("name at least one checkout")
    print(machine())
    rows = [row for name, checkout in checkouts.items() for row in rows_of(name, checkout)]
    print_table(["Set", "Pages", "Extractor", "F1", "CPU ms a page"], rows)


if __name__ == "__main__":
    main()
