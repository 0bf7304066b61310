"""Render the material into training/material/screens. Run again, it goes on."""

import argparse
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

from describe_batch.cores import usable_cores
from training.gather import MATERIAL
from training.render import templates
from training.render.browser import camera
from training.render.catalogue import SOURCES, Source
from training.render.composed import screens
from training.render.packages import unpacked
from training.render.wording import STRINGS, gather_strings
from training.truth import SCREENS

_SYSTEM_PYTHON = "/usr/bin/python3"  # the one that Debian's PyQt and PyGObject are for
_AT_A_TIME = 100  # pictures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these sources")
    parser.add_argument("--share", type=float, default=1, help="of each source's pictures")
    parser.add_argument("--workers", type=int, default=usable_cores())
    given = parser.parse_args()
    for source in SOURCES:
        unpacked(source)
    if not STRINGS.exists():
        gather_strings()
    orders: list[tuple[Source, list[int]]] = []
    for source in (s for s in SOURCES if s.name in given.names or not given.names):
        (folder := SCREENS / source.name).mkdir(parents=True, exist_ok=True)
        wanted = range(max(round(source.pictures * given.share), 1))
        missing = [number for number in wanted if not (folder / f"{number:05}.json").exists()]
        orders += (
            (source, missing[n : n + _AT_A_TIME]) for n in range(0, len(missing), _AT_A_TIME)
        )
    with ProcessPoolExecutor(given.workers) as pool:
        for done in pool.map(_render, orders):
            print(done, flush=True)


def _render(order: tuple[Source, list[int]]) -> str:
    source, numbers = order
    folder = SCREENS / source.name
    if source.maker in ("qt", "gtk"):
        command = ["xvfb-run", "-a", "-s", "-screen 0 2400x1800x24", _SYSTEM_PYTHON, "-m"]
        command += [f"training.render.toolkits.{source.maker}"]
        arguments = unpacked(source), MATERIAL, folder, *numbers
        subprocess.run([*command, *map(str, arguments)], check=True, cwd=Path(__file__).parents[2])
    else:
        maker = templates if source.maker in ("template", "django") else screens
        with camera(Random(f"{source.name} {numbers[0] // _AT_A_TIME}")) as own:
            taken = maker.pictures(own, source, numbers)
            for number, (picture, truth) in zip(numbers, taken, strict=True):
                (folder / f"{number:05}.png").write_bytes(picture)
                (draft := folder / f"{number:05}.tmp").write_text(truth)
                draft.replace(draft.with_suffix(".json"))  # it comes last, and stands for both
    return f"{source.name}: {len(numbers)} pictures"


if __name__ == "__main__":
    main()
