"""Score transcriptions against their whole text, or against a list of what they must have."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import fmean

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?%?(?!\w)")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def score(truths, texts):
    """`texts` maps each truth's file name to its transcription."""
    found = {"words": [], "order": [], "facts": [], "rows": []}
    for truth in truths:
        text = texts.get(truth["file"]) or ""
        expected, read = _WORD.findall(truth["text"]), _WORD.findall(text)
        found["words"].append(2 * _common(expected, read) / (len(expected) + len(read)))
        found["order"].append(_common(pairwise(expected), pairwise(read)) / (len(expected) - 1))
        one_line = " ".join(text.split())
        found["facts"] += [fact in one_line for fact in truth["facts"]]
        for cells in truth["rows"]:
            found["rows"].append(bool(re.search(r"[ \t|:]+".join(map(re.escape, cells)), text)))
    return {name: fmean(values) for name, values in found.items() if values}


def _common(a, b):
    return (Counter(a) & Counter(b)).total()


def findings(expected, text):
    """(measure, what was wanted, whether the text has it right), for a list of what is shown."""
    text = text.translate(_STRAIGHT_QUOTES)
    one_line, numbers = _plain(text), Counter(_NUMBER.findall(text))
    for wanted in expected.get("must", []):
        yield "must", wanted, _plain(wanted) in one_line
    for misreading in expected.get("must_not", []):
        yield "must_not", misreading, _plain(misreading) not in one_line
    for value in expected.get("values", []):
        numbers.subtract([value])
        yield "values", value, numbers[value] >= 0
    for cells in expected.get("rows", []):
        pattern = r"[ \t|:]+".join(re.escape(_plain(cell)) for cell in cells)
        yield "rows", cells, bool(re.search(rf"(?<!\w){pattern}(?!\w)", text))
    for pair in expected.get("apart", []):
        lines = map(_plain, text.split("\n"))
        yield "apart", pair, not any(all(_plain(side) in line for side in pair) for line in lines)
    if "controls" in expected:
        written = len(re.findall(r"\[[x ]\]", text))
        yield "no phantom", expected["controls"], written <= expected["controls"]
    for tick in expected.get("ticks", []):
        right, wrong = (
            bool(re.search(rf"\[{state}\] {re.escape(_plain(tick['label']))}(?!\w)", one_line))
            for state in ("x " if tick["on"] else " x")
        )
        yield "ticks", tick, right
        yield "unflipped", tick, right or not wrong


def check(expectations, texts):
    found = defaultdict(list)
    for expected in expectations:
        own = list(findings(expected, texts.get(expected["file"]) or ""))
        for measure, _, holds in own:
            found[measure].append(holds)
        found["right"].append(all(holds for measure, _, holds in own if measure != "ticks"))
    return {name: fmean(values) for name, values in found.items()}


def _plain(text):
    return " ".join(text.translate(_STRAIGHT_QUOTES).split())
