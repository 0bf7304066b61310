"""Write HTML that says what each of its elements is."""

from html import escape
from itertools import count

_numbers = count()


class Html(str):
    """Markup, as against text that has yet to be escaped."""

    id = ""


def h(tag: str, style: str, *children, kind: str = "", of: Html | None = None, **more) -> Html:
    """A child may be text, markup, a list of either, or None. `of` is a value's own label."""
    id = f"e{next(_numbers)}"
    attributes = {"id": id, "style": style, "data-kind": kind, "data-of": of.id if of else ""}
    attributes |= {name.strip("_").replace("_", "-"): value for name, value in more.items()}
    written = " ".join(
        f'{name}="{escape(str(value))}"' for name, value in attributes.items() if value
    )
    element = Html(f"<{tag} {written}>{joined(children)}</{tag}>")
    element.id = id
    return element


def joined(children) -> Html:
    if isinstance(children, str):
        return children if isinstance(children, Html) else Html(escape(children))
    return Html("".join(map(joined, filter(None, children))))


def div(style: str, *children, **more) -> Html:
    return h("div", style, *children, **more)


def across(gap: float, *children, style: str = "", **more) -> Html:
    """`gap` is in ems, here and in the others."""
    return div(f"display:flex;align-items:center;gap:{gap}em;{style}", *children, **more)


def down(gap: float, *children, style: str = "", **more) -> Html:
    return div(f"display:flex;flex-direction:column;gap:{gap}em;{style}", *children, **more)


def grid(columns: int, gap: float, *children, style: str = "", **more) -> Html:
    tracks = f"grid-template-columns:repeat({columns},minmax(0,1fr))"
    return div(f"display:grid;{tracks};gap:{gap}em;{style}", *children, **more)


SPRING = Html('<span style="flex:1"></span>')
NOWRAP = "white-space:nowrap;"
