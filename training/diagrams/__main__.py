"""Render diagrams into training/material/diagrams. Run again, it goes on. It needs Graphviz."""

import argparse
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from training.diagrams import composed, drawio, graphviz, mermaid
from training.diagrams.truth import COUNTS, DIAGRAMS, Diagram
from training.render.browser import camera
from training.render.wording import Dice


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of each source's pictures")
    share = parser.parse_args().share
    _render("composed", composed.diagram, share)
    _render("graphviz", graphviz.diagram, share)
    with camera(Dice(0)) as own:
        drawio.load_into(own)
        _render("drawio", partial(drawio.diagram, camera=own), share)
        mermaid.load_into(own)
        _render("mermaid", partial(mermaid.flowchart, camera=own), share)
        _render("mermaid-states", partial(mermaid.state_diagram, camera=own), share)


def _render(source: str, make: Callable[[Dice], Diagram], share: float) -> None:
    (folder := DIAGRAMS / source).mkdir(parents=True, exist_ok=True)
    for number in range(round(COUNTS[source] * share)):
        if not (path := folder / f"{number:05}.json").exists():
            with suppress(subprocess.CalledProcessError):  # Graphviz cannot lay out every graph
                make(Dice(f"{source} {number}")).save(path)
    print(source, flush=True)


if __name__ == "__main__":
    main()
