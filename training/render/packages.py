"""Fetch and unpack the sources' packages. It needs npm, git and apt-get."""

import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from training.gather import MATERIAL
from training.render.catalogue import Source

PACKAGES = MATERIAL / "packages"


def unpacked(source: Source) -> Path:
    """Its folder, which appears only when it is whole."""
    folder = PACKAGES / source.name
    if source.package and not folder.exists():
        PACKAGES.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=PACKAGES) as name:
            fetchers: dict[str, Callable[[str, Path], Path]] = {
                "qt": partial(_files_on_github, ["*.ui"]),
                "drawio": partial(_files_on_github, ["*.xml", "*.drawio"]),
                "gtk": _debian_binary,
            }
            fetchers.get(source.maker, _npm)(source.package, Path(name)).rename(folder)
    return folder


def _npm(package: str, scratch: Path) -> Path:
    name = subprocess.check_output(["npm", "pack", "--silent", package], cwd=scratch, text=True)
    with tarfile.open(scratch / name.strip()) as archive:
        archive.extractall(scratch, filter="data")
    return scratch / "package"


def _debian_binary(package: str, scratch: Path) -> Path:
    subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
    subprocess.run(["dpkg", "-x", *scratch.glob("*.deb"), scratch / "package"], check=True)
    return scratch / "package"


def _files_on_github(patterns: list[str], package: str, scratch: Path) -> Path:
    repository, _, commit = package.partition("@")
    (folder := scratch / "package").mkdir()
    for arguments in (
        ["init"],
        ["fetch", "--depth=1", f"https://github.com/{repository}", commit],
        ["checkout", commit, "--", *patterns],
    ):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
    shutil.rmtree(folder / ".git")
    return folder
