"""Ship the technical terms with a capital I, such as IoT, from the documents of real projects."""

import re
from collections import Counter
from collections.abc import Iterator

from describe_batch.reader.networks import OWN_WEIGHTS
from describe_batch.reader.recognition import lexicon
from training.real.git import fetched
from training.real.pictures import rows_of

_FEWEST_PROJECTS = 2
_FEWEST_USES = 8
_COMMONER = 10  # times, than the same term with a small l
_LENGTHS = range(3, 11)  # longer ones are identifiers, and are made of words
_WORD = re.compile(r"(?<![^\W_])[A-Za-z]+(?=\d?(?![^\W_]))")  # and no part of a code
_BEFORE_ID = re.compile(r"[A-Z]?[a-z]{3,}(?=I[dD](?![a-z]))")
_LATER_PART = re.compile(r"(?<=[a-z])I[a-z]{3,}")


def _words_of(source: dict[str, str]) -> Iterator[str]:
    with fetched(source["repo"], source["commit"]) as git:
        lines = git("grep", "-hI", "[Il]", source["commit"], "--", "*.md", "*.rst")
    for word in _WORD.findall(lines.decode(errors="replace")):
        own = [word, *_LATER_PART.findall(word)]
        yield from (term for term in own if len(term) in _LENGTHS and not lexicon.is_english(term))
        yield from (f"{stem.title()}Id" for stem in _BEFORE_ID.findall(word))


def main() -> None:
    uses, projects = Counter[str](), Counter[str]()
    for source in rows_of("diagrams.tsv"):
        own = Counter(_words_of(source))
        uses.update(own)
        projects.update(own.keys())
    terms = [
        term
        for term, count in uses.items()
        if "I" in term and projects[term] >= _FEWEST_PROJECTS
        if count >= max(_FEWEST_USES, _COMMONER * uses[term.replace("I", "l")])
    ]
    (OWN_WEIGHTS / "terms.txt").write_text("".join(f"{term}\n" for term in sorted(terms)))


if __name__ == "__main__":
    main()
