"""Which paths are wanted: --include and --exclude, and a glob given as an input."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple


class Filters(NamedTuple):
    include: tuple[str, ...]
    exclude: tuple[str, ...]

    def includes(self, path: str) -> bool:
        return not self.include or _matches(path, self.include)

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and _matches(path, self.exclude)


class Glob(NamedTuple):
    """It is matched during our own walk, since `glob` passes over unreadable folders in silence."""

    parts: tuple[str, ...]

    def fits(self, path: str) -> bool:
        return any(set(rest) <= {"**"} for rest in _rests(self.parts, path.split("/")))

    def may_hold(self, folder: str) -> bool:
        return any(_rests(self.parts, folder.split("/")))


def _rests(pattern: tuple[str, ...], names: list[str]) -> Iterator[tuple[str, ...]]:
    """What is left of a pattern, for each way in which its start fits all of the names."""
    if not names:
        yield pattern
    elif pattern and pattern[0] == "**":
        yield from _rests(pattern, names[1:])
        yield from _rests(pattern[1:], names)
    elif pattern and fnmatchcase(names[0], pattern[0]):
        yield from _rests(pattern[1:], names[1:])


def _matches(path: str, patterns: tuple[str, ...]) -> bool:
    """A pattern may fit the whole path, any tail of it, or a folder on the way."""
    parts = path.lower().split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    tidy = [
        pattern.lower().removeprefix("./").removeprefix("**/").rstrip("/") for pattern in patterns
    ]
    return any(fnmatchcase(t, p) or fnmatchcase(t, f"{p}/*") for t in tails for p in tidy)
