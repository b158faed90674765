"""Runs the product as a user does: a command in a folder of its own."""

import csv
import json
import os
import subprocess
import sys
import time

AGENT = "TestBot/1.0 (tests@example.org)"
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.lower().endswith("_proxy") and not name.startswith(("POLITE_", "SCRAPY_", "SSL_CERT_"))
}


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


class Job:
    """Options in capitals are settings, the others are spider arguments, and None leaves one out."""

    def __init__(self, home, name="collection"):
        self.home = home
        self.folder = home / name
        self.program = [sys.executable, "-m", "politespiders"]
        self.environment = dict(ENVIRONMENT)
        self.settings = {
            "USER_AGENT": AGENT,
            "POLITE_DIR": self.folder,
            "POLITE_STATE_DIR": home / "state",
            "DOWNLOAD_DELAY": 0.01,
            "POLITE_BACKOFF": 0.02,
        }
        self._started = []

    def argv(self, *words, **options):
        argv = [*self.program, *map(str, words)]
        for name, value in (self.settings | options).items():
            argv += [] if value is None else ["-s" if name.isupper() else "-a", f"{name}={value}"]
        return argv

    def start(self, *words, **options):
        """In the background, with its output in `process.log`."""
        log = self.home / f"{self.folder.name}-{len(self._started)}.log"
        with log.open("wb") as file:
            argv = self.argv(*words, **options)
            process = subprocess.Popen(argv, cwd=self.home, env=self.environment, stdout=file, stderr=file)
        process.log = log
        self._started.append(process)
        return process

    def run(self, *words, **options):
        argv = self.argv(*words, **options)
        return subprocess.run(argv, cwd=self.home, env=self.environment, capture_output=True, text=True, timeout=120)

    def succeed(self, *words, **options):
        done = self.run(*words, **options)
        assert done.returncode == 0, done.stderr[-4000:]
        assert "Traceback" not in done.stderr, done.stderr[-4000:]
        return done

    def crawl(self, spider="site", **options):
        """Returns what the run said."""
        return self.succeed("crawl", spider, **options).stderr

    def refused(self, *words, **options):
        """Returns the one message."""
        done = self.run(*words, **options)
        assert done.returncode != 0, done.stderr
        assert len(done.stderr.strip().splitlines()) == 1, done.stderr
        return done.stderr

    def ask(self, *words, **options):
        return json.loads(self.succeed(*words, "--json", **options).stdout)

    def table(self, name):
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def lines(self, name="pages.jsonl"):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    @property
    def log(self):
        return self.table("requests.csv")

    @property
    def sent(self):
        return [row for row in self.log if row["source"] == "network"]

    def reason(self, url):
        """On the log's last row for this URL."""
        return [row for row in self.log if row["url"] == url][-1]["failure_reason"]

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()
