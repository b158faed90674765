"""The installed package, away from the checkout."""

import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.deployment.conftest import ROOT
from tests.support import samples
from tests.support.builds import bare_environment, commit, run
from tests.support.web import document, page


def wheel(checkout, folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, cwd=checkout)  # by way of the sdist
    return next(folder.glob("*.whl"))


def git_url(checkout, folder):
    commit(checkout)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_crawls(source, checkout, tmp_path, job, site):
    python = bare_environment(tmp_path / "environment")
    package = source(checkout, tmp_path / "dist")
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", package, cwd=tmp_path)
    job.program = [python.with_name("politespiders")]
    site["/"], site["/a.pdf"] = page("/a.pdf"), document(samples.pdf())
    assert "Finished: 2 fetched" in job.crawl(seeds=site.url(), files="pdf")
    assert site.host in (job.folder / "report.html").read_text()

    def contents(package):
        return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix != ".pyc"}

    installed = next(tmp_path.glob("environment/lib/*/site-packages/politespiders"))
    assert contents(installed) == contents(checkout / "politespiders")


def test_the_pins_satisfy_the_package():
    lines = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    pins = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in map(Requirement, lines)}
    for needed in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier
