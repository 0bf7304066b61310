"""Tell the words in which one character matters, and compare words without their punctuation."""

import re
import unicodedata

_AROUND = "\"'`*()[]{}<>«»,:;!?|"
_ALIKE = str.maketrans("‘’“”−–—×", "''\"\"---x")
_IDENTIFIER = re.compile(
    r"""\d | [A-Za-z]_ | _[A-Za-z] | [a-z][A-Z][a-z]
    | \w[@\\=]\w | \w::\w | \w\w\.[A-Za-z]{2} | ^[~.]*/\w | \w/\S+/ | ^--\w""",
    re.ASCII | re.VERBOSE,
)
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u9fff]")
_LATIN_RUN = re.compile(r"[!-~]+")


def bare(word: str) -> str:
    """Without the punctuation around it, and with one form of each quotation mark and dash."""
    plain = unicodedata.normalize("NFKC", word).translate(_ALIKE)
    return plain.rstrip(f"{_AROUND}.").lstrip(_AROUND) or plain


def is_identifier(word: str) -> bool:
    """Whether it is a number, code, address, path or name from a program, or has one in it."""
    return bool(identifiers_in(word))


def identifiers_in(word: str) -> list[str]:
    """A word of a script without spaces can be a sentence, with several."""
    plain = bare(word)
    runs = map(bare, _LATIN_RUN.findall(plain)) if _UNSPACED.search(plain) else [plain]
    return [run for run in runs if _IDENTIFIER.search(run)]
