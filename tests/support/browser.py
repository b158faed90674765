"""Headless Chromium, which shows a page and answers a question about it."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND"),
)
# The page allows no script, so a frame around it asks.
_FRAME = """<!doctype html><meta charset="utf-8"><script>function ask(page) {{
  const all = selector => [...page.querySelectorAll(selector)];
  document.body.append(Object.assign(document.createElement('output'), {{textContent: JSON.stringify({question})}}));
}}</script><iframe src="{name}" width="{width}" height="900" onload="ask(this.contentDocument)"></iframe>"""


def ask(path, question, width=1000):
    """`question` is JavaScript that may use `page` and `all(selector)`."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed (Debian: chromium)")
    frame = path.with_name("frame.html")
    frame.write_text(_FRAME.format(name=path.name, width=width, question=question), "utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    argv = [program, *_FLAGS, *as_root, f"--user-data-dir={path.parent / 'profile'}", "--allow-file-access-from-files"]
    done = subprocess.run([*argv, "--dump-dom", frame.as_uri()], capture_output=True, encoding="utf-8", timeout=120)
    found = re.search(r"<output>(.*)</output>", done.stdout, re.DOTALL)
    assert found, done.stderr[-2000:]
    return json.loads(unescape(found[1]))
