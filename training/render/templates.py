"""Pictures of real admin templates' pages, and of an application that runs on loopback."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from training.render.browser import STILL, Camera, families, font_faces, script
from training.render.catalogue import Source
from training.render.packages import PACKAGES, unpacked
from training.render.wording import Dice, Wording

_VIEWS_OF_A_PAGE = 4
_WITHOUT_CONTENT = re.compile(
    r"icons|emoji|flags|map|error|404|500|blank|empty|rtl|lock|colors|illus"
)
_TEXT = "body, body :is(h1,h2,h3,h4,h5,h6,p,a,td,th,label,input,select,button,li,dt,dd,div)"
_BORROWED = {  # AdminLTE 3's package lacks its plugins
    "plugins/fontawesome-free": "sb-admin-2/vendor/fontawesome-free",
}


def pictures(camera: Camera, source: Source, numbers: list[int]) -> Iterator[tuple[bytes, str]]:
    with _pages(source) as addresses:
        Dice(source.name).shuffle(addresses)
        shown = None
        for number in numbers:
            dice = Dice(f"{source.name} {number}")
            width, scale = dice.one(820, 1024, 1200, 1280, 1440), dice.one(1, 1, 1, 1.25, 1.5)
            camera.set_screen(width, dice.randint(480, 860), scale)
            if shown != (address := addresses[number // _VIEWS_OF_A_PAGE % len(addresses)]):
                camera.page.goto(shown := address)
                camera.page.add_style_tag(content=STILL + font_faces())
            wording = Wording(dice)
            values = [wording.value() for _ in range(20)]
            variation = {"seed": dice.getrandbits(20), "css": _css(dice), "values": values}
            camera.page.evaluate(script("vary"), variation)
            camera.page.evaluate("document.fonts.ready")
            yield camera.take(is_composed=False)


def _css(dice: Dice) -> str:
    rules = []
    if dice.chance(0.7):
        rules.append(f"{_TEXT}{{font-family:'{dice.choice(families('sans'))}'!important}}")
    if dice.chance(0.4):
        rules.append(f"td,th{{padding:{dice.randint(1, 12)}px {dice.randint(6, 20)}px!important}}")
    if dice.chance(0.2):
        rules.append("td,th,tr{border:0!important}")
    if dice.chance(0.2):
        rules.append("html{filter:invert(.9) hue-rotate(180deg)}")
    return "\n".join(rules)


@contextmanager
def _pages(source: Source) -> Iterator[list[str]]:
    if source.maker == "django":
        with _django() as addresses:
            yield addresses
        return
    folder = unpacked(source)
    paths = [p for p in sorted(folder.glob(source.files)) if not _WITHOUT_CONTENT.search(p.stem)]
    if source.files.endswith(".md"):
        yield [page.as_uri() for path in paths for page in _demos(path, folder)]
    else:
        yield [_offline(path).as_uri() for path in paths]


def _offline(page: Path) -> Path:
    """From a file, a style sheet with an `integrity` is refused. Scripts only cost time."""
    text = page.read_text("utf-8", "replace")
    text = re.sub(r"(?s)<script.*?</script>| integrity=\"[^\"]*\"|<link[^>]*//[^>]*>", "", text)
    for missing, lender in _BORROWED.items():
        text = re.sub(rf"[./]*{missing}", (PACKAGES / lender).absolute().as_uri(), text)
    (copy := page.with_suffix(".htm")).write_text(text, "utf-8")
    return copy.absolute()


def _demos(markdown: Path, folder: Path) -> Iterator[Path]:
    """PatternFly's pages are fenced blocks in its manual."""
    sheets = "".join(
        f"<link rel=stylesheet href={name}.css>" for name in ("patternfly", "patternfly-addons")
    )
    blocks = re.findall(r"(?s)```html[^\n]*\n(.*?)```", markdown.read_text("utf-8"))
    for number, block in enumerate(blocks[:3]):
        page = folder / f"{markdown.stem}-{number}.htm"
        page.write_text(f"<!doctype html><meta charset=utf-8>{sheets}{block}", "utf-8")
        yield page.absolute()


@contextmanager
def _django() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "training.render.django_site", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                yield server.stdout.readline().split()
            finally:
                server.kill()
