"""Builds and installs that need no network."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.support.servers import OFFLINE


def run(*argv, cwd):
    environment = OFFLINE | {"PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    done = subprocess.run(list(map(str, argv)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def commit(checkout):
    run("git", "init", cwd=checkout)
    run("git", "add", ".", cwd=checkout)
    author = ("-c", "user.name=Tests", "-c", "user.email=tests@example.org", "-c", "commit.gpgsign=false")
    run("git", *author, "commit", "-m", "All", cwd=checkout)


def bare_environment(folder):
    """A virtual environment with our dependencies, and no trace of the project. Returns its Python."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "politespiders" not in path.name and path.name != "__pycache__":
            (packages / path.name).symlink_to(path)
    python = folder / "bin" / Path(sys.executable).name
    run(python, "-c", "from importlib.util import find_spec; assert not find_spec('politespiders')", cwd=folder)
    return python
