import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def test_a_terminal_shows_the_wait_and_the_time_left(job, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 1").fan(300)
    screen, terminal = pty.openpty()
    argv = job.argv("crawl", "site", seeds=site.url(), POLITE_MAX_REQUESTS=4)
    with subprocess.Popen(argv, cwd=job.home, env=job.environment, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    drawn, _, last = shown.decode().rpartition("\x1b[J")
    assert "1 done, 300 queued, 0 failed; at least 5 min left" in drawn
    assert f"{site.host}: 300 queued, waiting for its Crawl-delay" in drawn
    assert last.startswith("Ended with work left")


def test_the_demo_runs(job):
    demo = Path(__file__).parents[2] / "docs/demo/run.py"
    argv = [sys.executable, demo, "-s", f"POLITE_DIR={job.folder}", "-s", f"POLITE_STATE_DIR={job.home}"]
    done = subprocess.run(argv, cwd=job.home, env=job.environment, capture_output=True, text=True, check=True)
    assert "6 fetched, 2 failed, 0 queued" in done.stderr
    assert [row["state"] for row in job.table("files.csv")] == ["held"]
