"""Find the file that a page's link names, in the ways in which site generators do."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from describe_batch.sources.names import IMAGE_SUFFIXES, suffix_of

_PUBLISHED_AS_ROOT = "", "static", "public"
_ALIAS = re.compile(r"^(?:[@~]\w*)?/")  # such as @site/, ~/ or a mere slash


class Site:
    """The files of a folder or an archive, by their paths within it."""

    def __init__(
        self,
        has: Callable[[str], bool],
        paths: Callable[[], Iterable[str]],
        content: Callable[[str], object],
    ) -> None:
        """`content` gives something that is equal for files with equal bytes."""
        self._has, self._paths, self._content = has, paths, content

    def located(self, page: str, link: str) -> str | None:
        """Where the link leads from some base, else the one picture whose path ends as it does.

        If its folder of pictures is there and lacks the file, the link is broken. A namesake
        elsewhere is then another version's or another language's.
        """
        is_rooted, path = bool(_ALIAS.match(link)), _ALIAS.sub("", link).lstrip("/")
        bases = _bases(PurePosixPath(page), is_rooted)
        tried = list(filter(is_inside, (posixpath.normpath(base / path) for base in bases)))
        if found := next(filter(self._has, tried), None):
            return found
        steps = _steps(path)
        # A rooted link may start with the site's address, which no folder is named after.
        shortest = min(len(steps), 2) if is_rooted else len(steps)
        endings = [steps[-length:] for length in range(len(steps), shortest - 1, -1)]
        if steps[1:]:
            named = map(_steps, tried)
            endings = [own for own in named if tuple(own[:-1]) in self._folders] or endings
        for ending in endings:
            if fitting := self._ending_with(ending):
                return min(fitting) if len(set(map(self._content, fitting))) == 1 else None
        return None

    @cached_property
    def _folders(self) -> set[tuple[str, ...]]:
        return {tuple(_steps(path)[:-1]) for own in self._pictures.values() for path in own}

    def _ending_with(self, steps: list[str]) -> list[str]:
        namesakes = self._pictures.get(steps[-1], []) if steps else []
        return [p for p in namesakes if _steps(p)[-len(steps) :] == steps and self._has(p)]

    @cached_property
    def _pictures(self) -> dict[str, list[str]]:
        by_name = defaultdict[str, list[str]](list)
        for path in self._paths():
            if suffix_of(path) in IMAGE_SUFFIXES:
                by_name[_steps(path)[-1]].append(path)
        return by_name


def is_inside(path: str) -> bool:
    return path.partition("/")[0] != ".."


def _bases(page: PurePosixPath, is_rooted: bool) -> Iterator[PurePosixPath]:
    if not is_rooted:
        yield page.parent
        yield page.parent / page.stem  # the page's URL is often a folder
        return
    for folder in page.parents:
        yield from (folder / name for name in _PUBLISHED_AS_ROOT)


def _steps(path: str) -> list[str]:
    """Sites that are built on Windows or macOS get away with any case."""
    folded = unicodedata.normalize("NFC", path).casefold()
    return [step for step in folded.split("/") if step.strip(".")]
