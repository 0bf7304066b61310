"""Join things by their links, the likeliest first."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean
from typing import Protocol, TypeVar

from describe_batch.reader.layout.links import Link, Relation
from describe_batch.reader.shapes import Span


class Grouping(Hashable, Protocol):
    @property
    def members(self) -> tuple[Span, ...]: ...


_T = TypeVar("_T", bound=Hashable)
_G = TypeVar("_G", bound=Grouping)


def chances_between(
    groups: Iterable[_G],
    links: Iterable[Link],
    *relations: Relation,
    pool: Callable[[list[float]], float] = fmean,
) -> dict[tuple[_G, _G], float]:
    """That two groups have one of the relations, pooled over the links between their members."""
    group_of = {span: group for group in groups for span in group.members}
    chances = defaultdict[tuple[_G, _G], list[float]](list)
    for first, second, own in links:
        a, b = group_of.get(first), group_of.get(second)
        if a is not None and b is not None and a is not b:
            chances[a, b].append(sum(own[relation] for relation in relations))
    return {pair: pool(own) for pair, own in chances.items()}


def likeliest(chances: dict[tuple[_T, _T], float], least: float) -> list[tuple[_T, _T]]:
    return sorted((pair for pair in chances if chances[pair] > least), key=lambda p: -chances[p])


def matched(pairs: Iterable[tuple[_T, _T]]) -> list[tuple[_T, _T]]:
    """Those that share no member with an earlier one."""
    taken, kept = set[_T](), []
    for pair in pairs:
        if taken.isdisjoint(pair):
            taken.update(pair)
            kept.append(pair)
    return kept


def merged(
    items: Sequence[_T],
    pairs: Iterable[tuple[_T, _T]],
    may_join: Callable[[list[_T], list[_T]], bool] = lambda a, b: True,
) -> list[list[_T]]:
    """Each item starts as a group of its own, and each pair in turn joins two if they may be."""
    group_of = {item: [item] for item in items}
    for a, b in pairs:
        smaller, larger = sorted([group_of[a], group_of[b]], key=len)
        if smaller is not larger and may_join(smaller, larger):
            larger += smaller
            group_of.update(dict.fromkeys(smaller, larger))
    return list({id(group): group for group in group_of.values()}.values())
