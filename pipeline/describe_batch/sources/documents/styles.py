"""Which elements a page's own style sheets hide."""

import re

_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_SHOWING = re.compile(r"(?<![\w-])(?:display\s*:\s*(?!\s|none)|visibility\s*:\s*visible)", re.I)
_NAME = re.compile(r"[.#][\w-]+")


class Styles:
    """Only a lone class or id hides. What a media query hides shows on other screens."""

    def __init__(self, css: str) -> None:
        self._hidden, showing, depth = set[str](), list[set[str]](), 0
        for rule in re.sub(r"/\*.*?\*/", "", css, flags=re.S).split("}"):
            *opened, declarations = rule.split("{")
            depth += len(opened)
            for selector in opened[-1].split(",") if opened else ():
                if depth == 1 and _HIDING.search(declarations):
                    self._hidden.add(selector.strip())
                elif _SHOWING.search(declarations):
                    showing.append(set(_NAME.findall((selector.split() or [""])[-1])))
            depth -= 1
        self._showing = [names for names in showing if names & self._hidden]

    def hide(self, attributes: dict[str, str]) -> bool:
        style = attributes.get("style", "")
        if "hidden" in attributes or _HIDING.search(style):
            return True
        classes = attributes.get("class", "").split()
        names = {f"#{attributes.get('id')}", *(f".{name}" for name in classes)}
        if not names & self._hidden or _SHOWING.search(style):
            return False
        return not any(needed <= names for needed in self._showing)
