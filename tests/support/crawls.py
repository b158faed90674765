"""For tests that run several crawls at once."""

from tests.support.web import page


def delay(seconds):
    return f"User-agent: *\nCrawl-delay: {seconds}"


def who(*sites):
    """The crawl behind each request for a page."""
    visits = [visit for site in sites for visit in site.visits if visit.path != "/robots.txt"]
    return [visit.headers["user-agent"].partition("(")[2].partition("@")[0] for visit in visits]


def seeds(sites):
    return " ".join(site.url() for site in sites)


def least_gap(sites):
    return min(gap for site in sites for gap in site.gaps)


def endless(site, done):
    """A chain of pages that goes on until `done()`, so that no test depends on how soon a crawl starts."""
    site.otherwise = lambda visit: page() if done() else page(f"/{int(visit.path[1:] or 0) + 1:04}")
    return site


def finish(*processes):
    for process in processes:
        assert process.wait(90) == 0, process.log.read_text()
        assert "Traceback" not in process.log.read_text()


def start_crawl(new_job, name, spider="site", program=None, **options):
    """With a folder and an agent of its own."""
    job = new_job(name)
    job.program = program or job.program
    job.settings |= {"USER_AGENT": f"TestBot/1.0 ({name}@example.org)", "AUTOTHROTTLE_ENABLED": False}
    process = job.start("crawl", spider, **({"depth": 0} if spider == "site" else {}) | options)
    process.job = job
    return process
