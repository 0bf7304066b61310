"""Four scores of transcriptions against known text."""

import re
from collections import Counter
from itertools import pairwise
from statistics import fmean

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")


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
