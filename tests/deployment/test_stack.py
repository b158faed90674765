"""Scrapy Cloud installs our requirements over its stack, and refuses a deployment that then fails `pip check`."""

import re
import shutil
import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.deployment.conftest import ROOT

STACK = tomllib.loads(Path(__file__).with_name("stack.toml").read_text())
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
MANUAL = (ROOT / "docs/deployment.md").read_text()
PLATFORM = {
    "python_full_version": STACK["python"],
    "python_version": STACK["python"].rpartition(".")[0],
    "sys_platform": "linux",
    "extra": "",
}


def on_the_stack(lines):
    return [needed for needed in map(Requirement, lines) if not needed.marker or needed.marker.evaluate(PLATFORM)]


@pytest.fixture
def pins(tmp_path):
    """Of requirements.txt, after the manual's command."""
    for name in ("requirements.txt", "requirements-dev.txt"):
        shutil.copy(ROOT / name, tmp_path)
    [command] = re.findall(r"^.*>> requirements\.txt$", MANUAL, re.MULTILINE)
    subprocess.run(["sh", "-c", command], cwd=tmp_path, check=True)
    lines = [line for line in (tmp_path / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    return {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in on_the_stack(lines)}


def conflicts(pins):
    """What our own packages need is read from their installed copies."""
    versions = STACK["versions"] | pins
    needs = STACK["ceilings"] | {name: metadata.requires(name) or [] for name in pins}
    needs["politespiders"] = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["s3"]
    found = []
    for name, lines in needs.items():
        for needed in on_the_stack(lines):
            version = versions.get(canonicalize_name(needed.name))
            if not version or version not in needed.specifier:
                found.append(f"{name} needs {needed}, not {version}")
    return found


def test_the_stack_is_the_one_named_and_has_our_python():
    assert f"\nstack: {STACK['name']}\n" in (ROOT / "scrapinghub.yml").read_text()
    assert STACK["name"] in MANUAL
    assert STACK["python"] in SpecifierSet(PROJECT["requires-python"])


def test_our_pins_fit_the_stack(pins):
    assert conflicts(pins) == []
    assert [
        name for name, version in pins.items() if Version(version) < Version(STACK["versions"].get(name, "0"))
    ] == []


def test_a_boto3_of_our_own_would_not_fit(pins):
    newer = {name: metadata.version(name) for name in ("boto3", "botocore")}
    assert any(conflict.startswith("awscli needs botocore") for conflict in conflicts(pins | newer))
