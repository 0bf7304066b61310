"""Read files of public repositories."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def fetched(repository: str, commit: str, *options: str) -> Iterator[Callable[..., bytes]]:
    """Gives a function that runs git in a copy of this commit on GitHub, and returns its output."""
    with tempfile.TemporaryDirectory() as folder:

        def git(*arguments: str) -> bytes:
            done = subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
            return done.stdout

        git("init", "--bare")
        git("remote", "add", "origin", f"https://github.com/{repository}")
        git("fetch", "--depth=1", *options, "origin", commit)
        yield git
