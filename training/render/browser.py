"""Take pictures in Chromium, which may load only files and loopback."""

import base64
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random

from playwright.sync_api import Page, sync_playwright

from training.gather import MATERIAL, Font, IconFont
from training.texts import material

_HERE = Path(__file__).parent
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    "--allow-file-access-from-files",
    "--disable-quic",
    "--disable-gpu",
    "--hide-scrollbars",
    "--enable-lcd-text",
]
_FONTCONFIG = """<fontconfig><include>/etc/fonts/fonts.conf</include><match target="font">
    <edit name="rgba" mode="assign"><const>{order}</const></edit>
    <edit name="hintstyle" mode="assign"><const>hint{hinting}</const></edit></match></fontconfig>"""
STILL = "*,*::before,*::after{transition:none!important;animation:none!important}"
STILL += "*{pointer-events:auto!important;caret-color:transparent!important}"
_LOADED = """async () => {
    document.body.offsetHeight;
    const images = [...document.images].map((image) => image.decode().catch(() => 0));
    await Promise.all([document.fonts.ready, ...images]);
}"""


class Camera:
    def __init__(self, page: Page) -> None:
        self.page, self._session = page, page.context.new_cdp_session(page)
        self._truth = script("truth")

    def set_screen(self, width: int, height: int, scale: float) -> None:
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self._session.send("Emulation.setDeviceMetricsOverride", screen)

    def settle(self) -> None:
        self.page.evaluate(_LOADED)

    def take(self, is_composed: bool) -> tuple[bytes, str]:
        """A PNG, and its truth as JSON."""
        truth = self.page.evaluate(self._truth, is_composed)
        shot = self._session.send("Page.captureScreenshot", {"optimizeForSpeed": True})
        return base64.b64decode(shot["data"]), truth


@contextmanager
def camera(dice: Random) -> Iterator[Camera]:
    """Each draws letters in its own way: hinted or not, and in grey or in coloured subpixels."""
    hinting = dice.choice(["none", "slight", "full"])
    with sync_playwright() as playwright, tempfile.NamedTemporaryFile("w") as fonts:
        fonts.write(_FONTCONFIG.format(hinting=hinting, order=dice.choice(["rgb", "none"])))
        fonts.flush()
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[*_FLAGS, f"--font-render-hinting={hinting}"],
            env=os.environ | {"FONTCONFIG_FILE": fonts.name},
            chromium_sandbox=os.geteuid() != 0,
        )
        yield Camera(browser.new_context(no_viewport=True).new_page())


def script(name: str) -> str:
    return re.sub(r"\A(//.*\n)+", "", (_HERE / f"{name}.js").read_text())


@cache
def families(group: str) -> list[str]:
    return sorted({font["family"] for font in material()["fonts"] if font["group"] == group})


def font_faces() -> str:
    """A style sheet with every text font under its family's name, and icon fonts as `icons-N`."""
    weights = {"light": 300, "regular": 400, "bold": 700, "italic": 400}
    rules = [
        f"@font-face{{font-family:'{font['family']}';font-weight:{weights[font['style']]};"
        f"font-style:{'italic' if font['style'] == 'italic' else 'normal'};src:{_url(font)}}}"
        for font in material()["fonts"]
        if "z" in font["covers"] and font["group"] != "foreign"
    ]
    rules += (
        f"@font-face{{font-family:icons-{number};src:{_url(font)}}}"
        for number, font in enumerate(material()["icons"])
    )
    return "\n".join(rules)


def _url(font: Font | IconFont) -> str:
    return f"url({(MATERIAL / 'fonts' / font['file']).absolute().as_uri()})"
