"""Write HTML that says what each of its elements is."""

from collections.abc import Callable, Iterable
from html import escape
from itertools import count
from typing import Literal, TypeAlias, TypedDict, Unpack

_numbers = count()


class Html(str):
    """Markup, as against text that has yet to be escaped."""

    id = ""


Child: TypeAlias = str | Iterable["Child"] | Literal[False, 0] | None
"""Text, markup, or several of them. What is false is left out, so `condition and child` is one."""
Maker = Callable[[], Child]


class Attributes(TypedDict, total=False):
    kind: str
    of: Html | None
    id: str
    data_mark: str


def h(
    tag: str, style: str, *children: Child, kind: str = "", of: Html | None = None, **more: str
) -> Html:
    """`of` is a value's own label."""
    id = f"e{next(_numbers)}"
    attributes = {"id": id, "style": style, "data-kind": kind, "data-of": of.id if of else ""}
    attributes |= {name.strip("_").replace("_", "-"): value for name, value in more.items()}
    written = " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items() if value)
    element = Html(f"<{tag} {written}>{joined(children)}</{tag}>")
    element.id = id
    return element


def joined(children: Child) -> Html:
    if isinstance(children, str):
        return children if isinstance(children, Html) else Html(escape(children))
    return Html("".join(map(joined, children or ())))


def div(style: str, *children: Child, **more: Unpack[Attributes]) -> Html:
    return h("div", style, *children, **more)


def across(gap: float, *children: Child, style: str = "", **more: Unpack[Attributes]) -> Html:
    """`gap` is in ems, here and in the others."""
    return div(f"display:flex;align-items:center;gap:{gap}em;{style}", *children, **more)


def down(gap: float, *children: Child, style: str = "", **more: Unpack[Attributes]) -> Html:
    return div(f"display:flex;flex-direction:column;gap:{gap}em;{style}", *children, **more)


def grid(
    columns: int, gap: float, *children: Child, style: str = "", **more: Unpack[Attributes]
) -> Html:
    tracks = f"grid-template-columns:repeat({columns},minmax(0,1fr))"
    return div(f"display:grid;{tracks};gap:{gap}em;{style}", *children, **more)


SPRING = Html('<span style="flex:1"></span>')
NOWRAP = "white-space:nowrap;"
