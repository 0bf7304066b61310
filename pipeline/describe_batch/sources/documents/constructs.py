"""Rewrite whatever shows a picture in a site's Markdown, so that CommonMark finds it.

No generator is known by name. Any tag, shortcode, include or directive that names an image file,
or a variable that was imported from one, is taken to show it.
"""

import re
from html import escape

from describe_batch.sources.documents.marking import Marks, pictures_named_in, without_template
from describe_batch.sources.documents.web import MARK, MAYBE
from describe_batch.sources.names import IMAGE_SUFFIXES, suffix_of

_IN_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_IN_BRACKETS = r"\[(?:[^\[\]\n]|\n(?!\n)|\[[^\[\]]*+\])*+\]"
_IN_PARENTHESES = r"\((?:[^()\n]|\([^()\n]*+\))*+\)"
_CONSTRUCT = re.compile(
    rf"""
      (?P<code> ^[ \t>]*(?P<bar>`{{3,}}+|~{{3,}}+)(?![ ]?\{{)[^`\n]*\n.*?^[ \t>]*(?P=bar)
        | (?<!`)(?P<ticks>`{{1,2}})(?!`)[^\n]+?(?P=ticks) | \\. )
    | (?P<sample> \{{(?:\{{[<%]|%-?)\s*highlight\s.*?(?:/|end)highlight\b[^}}]*\}}+ )
    | (?P<fenced> ^[ \t]*(?P<rail>`{{3,}}+)[ ]?\{{(?!(?:image|figure|thumbnail)\}})[^`\n]*\n
        (?P<inside>.*?)^[ \t]*(?P=rail) )
    | (?P<comment> \{{/\*.*?\*/\}} | \{{\{{[<%]/\*.*?\*/[>%]\}}\}}
        | \{{%-?\s*comment\s*-?%\}}.*?endcomment\s*-?%\}} | (?<!\S)%%[^%\n]*%%(?!\S) )
    | (?P<imported> ^import\s+(?:\{{\s*default\s+as\s+)?(?P<variable>\w+)[\s}}]+
        from\s+(?P<module>["'][^"'\n]+["']);? )
    | (?P<directive> (?<!\S)(?P<fence>:{{3,}}|`{{3,}})[ ]?\{{(?:image|figure|thumbnail)\}}
        [ \t]+(?P<argument>[^\r\n]+)
        (?P<options>(?:\r?\n[ \t]*:[\w-]+:[^\r\n]*)*+)(?P<caption>.*?)\r?\n[ \t]*(?P=fence) )
    | (?P<embed> !\[\[(?P<target>[^]|\#\n]+\.\w+)\\?(?P<label>[|\#][^]\n]*)?\]\] )
    | (?P<image> !(?P<alt>{_IN_BRACKETS})(?P<where>{_IN_PARENTHESES}|\[[^]\n]*\])?
        (?:\{{[^{{}}\n]*\}})? )
    | (?P<link> (?<=\]){_IN_PARENTHESES} )
    | (?P<tag> <(?P<name>[A-Za-z][\w.-]*+)\s(?:"[^"]*+"|'[^']*+'|{_IN_BRACES}|[^<>"'{{}}])*+> )
    | (?P<other> \{{\{{(?:(?!\{{\{{).){{1,2000}}?\}}\}} | \{{%(?:(?!\{{%).){{1,2000}}?%\}}
        | :::[a-z][\w-]*[ ][^\r\n]*?::: | ^[ \t]*:img-[\w-]+:[^\r\n]+
        | (?<!\S)(?:::+|\.\.[ ](?=image::|figure::))[a-z][\w:-]*[ \[{{][^\r\n]+ )
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_ALT = re.compile(
    r"""\b(?:alt(?:-?text)?|caption|title)\s*[=:]\s*(?:"([^"]*)"|'([^']*)'|([^\r\n]*))""", re.I
)
_CAPTION = re.compile(r"""\b(?:caption|title)\s*=\s*(["'])(.*?)\1""", re.I)
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(["'])(.*?)\2""", re.S)
_IS_NO_PROSE = re.compile("alt|caption|title|class|style|size|set$", re.I)
_PLAIN_SOURCE = re.compile(r"""\s(?:data-)?src(?:set)?\s*=\s*(?!\{|["']\{[{%][^}]*["'])\S""", re.I)
_NAME = re.compile(r"\W*([\w.-]*)")
_AROUND_A_LINK = 1000  # characters
_SHOWS_NOTHING = {"source", "link", "meta"}


class Constructs:
    def __init__(self, marks: Marks) -> None:
        self._marks = marks
        self._imports: dict[str, list[str]] = {}

    def rewritten(self, source: str, start: int = 0, stop: int | None = None) -> str:
        """Between these places."""
        pieces, end = list[str](), start
        for match in _CONSTRUCT.finditer(source, start, len(source) if stop is None else stop):
            pieces += source[end : match.start()], self._rewritten(match)
            end = match.end()
        return "".join([*pieces, source[end:stop]])

    def _rewritten(self, match: re.Match[str]) -> str:
        if match["fenced"]:  # taken whole, or its closing fence would seem to open code
            source, (start, stop) = match.string, match.span("inside")
            inside = self.rewritten(source, start, stop)
            return source[match.start() : start] + inside + source[stop : match.end()]
        if match["comment"] or match["sample"]:
            return ""
        if match["imported"]:
            self._imports[match["variable"]] = pictures_named_in(match["module"])
            return ""
        if match["directive"]:
            return self._directive(match)
        if match["embed"]:
            names = _if_a_picture(match["target"])
            return self._images(
                match, names, (match["label"] or "").strip("|#x0123456789"), is_sure=True
            )
        if match["image"]:
            return self._image(match)
        if match["tag"]:
            return self._tag(match)
        if match["link"]:
            return match[0] + self._linked(match, _destination(match[0]))
        if match["other"]:
            return self._construct(match, pictures_named_in(match[0]))
        return match[0]

    def _directive(self, match: re.Match[str]) -> str:
        name, caption = match["argument"].strip(), match["caption"]
        images = self._images(
            match, [name], _alt_in(match["options"]), is_sure=True, caption=caption.strip()
        )
        return f"{images}\n{caption}"

    def _construct(self, match: re.Match[str], names: list[str]) -> str:
        """One that says more than its picture, or has an end of its own, stays in the page."""
        if not names:
            return ""
        text, name = match[0], re.escape(_NAME.findall(match[0])[0])
        has_prose = any(
            " " in value and not (_IS_NO_PROSE.search(key) or pictures_named_in(f'"{value}"'))
            for key, _, value in _ATTRIBUTE.findall(text)
        )
        end = re.compile(rf"\{{(?:\{{[<%]\s*/|%-?\s*end){name}\b")
        is_kept = has_prose or (text[0] == "{" and bool(end.search(match.string, match.end())))
        caption = " ".join(value for _, value in _CAPTION.findall(text))
        if is_kept or match["name"] == "img":  # a browser shows its title only on hovering
            caption = ""
        return self._images(match, names, _alt_in(text), is_kept=is_kept, caption=caption)

    def _linked(self, match: re.Match[str], names: list[str]) -> str:
        """A link around the picture itself only enlarges it."""
        before = match.string[max(match.start() - _AROUND_A_LINK, 0) : match.start()].rpartition(
            "\n"
        )[2]
        after = match.string[match.end() : match.end() + _AROUND_A_LINK].partition("</a>")[0]
        inside = (
            before.rpartition("[![")[2]
            if match["link"] and "[![" in before
            else after
            if match["tag"]
            else ""
        )
        return self._images(match, [n for n in names if n not in inside], "", is_kept=True)

    def _image(self, match: re.Match[str]) -> str:
        """CommonMark allows neither a template nor a bare space in its address, as others do."""
        alt, where = match["alt"][1:-1], match["where"] or match["alt"]
        is_unusual = where[0] == "(" and re.match(
            r"\(\s*[^<\s](?:\S*\{|\S*\s+[^\s\"')])|\(\{", where
        )
        if is_unusual and (names := _destination(where)):
            return self._images(match, names, alt, is_sure=True)
        return (
            f"![{self._marks.mark(*match.span())}{alt}]{match['alt'] if where == '[]' else where}"
        )

    def _tag(self, match: re.Match[str]) -> str:
        text, name = match[0], match["name"]
        if name.lower() in _SHOWS_NOTHING:
            return text
        if name.lower() == "img" and _PLAIN_SOURCE.search(text):
            attributes = re.sub(rf"\s[\w-]+={_IN_BRACES}", "", text[len("<img") :])
            return f'<img {MARK}="{self._marks.mark(*match.span())}"{attributes}'
        variables = re.findall(r"\w+", " ".join(re.findall(_IN_BRACES, text)))
        names = [
            *pictures_named_in(text),
            *(n for v in variables for n in self._imports.get(v, ())),
        ]
        plain = re.sub(rf"\s[\w-]+={_IN_BRACES}", "", text)
        if name.lower() == "img" or text.endswith("/>"):
            return self._construct(match, names) or plain
        if name.lower() == "a":
            return plain + self._linked(match, names)
        return plain + self._images(match, names, _alt_in(text), is_kept=True)

    def _images(
        self,
        match: re.Match[str],
        names: list[str],
        alt: str,
        is_sure: bool = False,
        is_kept: bool = False,
        caption: str = "",
    ) -> str:
        """With `is_kept`, the pictures' text is to follow the construct, and not to replace it."""
        if not names:
            return ""
        mark = self._marks.mark(match.end() if is_kept else match.start(), match.end(), caption)
        attributes = (
            f'{MARK}="{mark}" alt="{escape(" ".join(alt.split()))}" {"" if is_sure else MAYBE}'
        )
        return "".join(f'<img src="{escape(name)}" {attributes}>' for name in dict.fromkeys(names))


def _destination(in_parentheses: str) -> list[str]:
    """The picture that a link's parentheses name, if any."""
    address = re.sub(r"""\s+(?:["'][^"']*["']|=\d*x\d*)\s*$""", "", in_parentheses[1:-1]).strip(
        "<> "
    )
    return _if_a_picture(without_template(address)) or (
        pictures_named_in(address) if "{" in address else []
    )


def _if_a_picture(address: str) -> list[str]:
    return [address] if suffix_of(re.sub(r"[?#].*", "", address)) in IMAGE_SUFFIXES else []


def _alt_in(text: str) -> str:
    return " ".join("".join(groups) for groups in _ALT.findall(text))
