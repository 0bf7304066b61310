"""Render the benchmark corpus. Needs Chromium and the fonts named below.

`tune/` is for working on the reader. `held-out/` has other fonts and seeds: score it, but never
study it.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFilter

import corpus_pages

HERE = Path(__file__).parent
FONTS = {
    "tune": (
        ["Roboto", "Open Sans", "DejaVu Sans", "Liberation Serif"],
        ["DejaVu Sans Mono", "JetBrains Mono"],
    ),
    "held-out": (["Lato", "Carlito", "Noto Sans", "Noto Serif"], ["Fira Code", "Liberation Mono"]),
}
LIGHT = "--ink:#1c2128;--page:#fff;--panel:#f1f3f6;--line:#d3d8df"
DARK = "--ink:#dde2e8;--page:#14171c;--panel:#20252d;--line:#3a424e"
STYLE = """
body{margin:0;color:var(--ink);background:var(--page);line-height:1.45;font-variant-ligatures:none}
main{padding:1em 2em} pre{font:1em/1.4 var(--mono);font-variant-ligatures:none}
.dark{background:#101418;color:#cfe3cf;padding:1em}
table{border-collapse:collapse;width:100%} td,th{padding:.4em .8em;text-align:left}
.amounts td:last-child,.amounts th:last-child{text-align:right}
.ruled tr{border-bottom:1px solid var(--line)} .grid td,.grid th{border:1px solid var(--line)}
.zebra tr:nth-child(odd){background:var(--panel)}
.card{border:1px solid var(--line);border-radius:8px;padding:.8em;margin-bottom:.8em}
.field{border:1px solid var(--line);border-radius:4px;padding:.45em;margin-top:.3em}
button{font:inherit;padding:.5em 1em;border:0;border-radius:5px;background:#2563eb;color:#fff}
"""


def render(body, style, size, scale=1.0):
    with tempfile.TemporaryDirectory() as folder:
        page, shot = Path(folder, "page.html"), Path(folder, "shot.png")
        page.write_text(
            f"<!doctype html><meta charset=utf-8><style>{STYLE}body{{{style}}}</style>{body}"
        )
        command = [
            "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            "--hide-scrollbars", f"--user-data-dir={folder}/profile", f"--screenshot={shot}",
            f"--window-size={size[0]},{size[1]}", f"--force-device-scale-factor={scale}",
            *["--no-sandbox"] * (os.geteuid() == 0), page.as_uri(),
        ]  # fmt: skip
        subprocess.run(command, check=True, capture_output=True)
        return Image.open(shot).convert("RGB")


def photograph(image, random, quarter_turns):
    """Lay a page on a desk: tilted, in perspective, unevenly lit, soft and noisy."""
    width, height = image.size
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    moved = np.float32(
        [[x + 90 + random.uniform(-35, 35), y + 90 + random.uniform(-35, 35)] for x, y in corners]
    )
    warp, desk = cv2.getPerspectiveTransform(corners, moved), (96, 78, 60)
    pixels = cv2.warpPerspective(
        np.asarray(image), warp, (width + 180, height + 180), borderValue=desk
    )
    light = np.linspace(0.65, 0.95, width + 180)[None, :, None]
    noise = np.random.default_rng(random.getrandbits(32)).normal(0, 4, (*pixels.shape[:2], 1))
    photo = Image.fromarray((pixels * light + noise).clip(0, 255).astype("uint8"))
    photo = photo.rotate(random.uniform(-7, 7), Image.Resampling.BICUBIC, fillcolor=desk)
    return photo.filter(ImageFilter.GaussianBlur(0.7)).rotate(90 * quarter_turns, expand=True)


def make_image(folder, kind, index, fonts):
    page = corpus_pages.Page(f"{folder.parent.name}/{kind.__name__}/{index}")
    body, on_paper = kind(page), kind is corpus_pages.letter
    theme = LIGHT if on_paper else page.pick([LIGHT, LIGHT, DARK])
    style = (
        f"{theme};--mono:'{page.pick(fonts[1])}';font-family:'{page.pick(fonts[0])}';"
        f"font-size:{page.pick([12, 13, 14, 16])}px"
    )
    if on_paper:
        image = photograph(render(body, style, (800, 800), 1.75), page.random, index)
    else:
        image = render(body, style, (1280, 800), page.pick([1, 1, 1.25, 1.5, 2]))
    name = f"{kind.__name__}-{index}.{'jpg' if on_paper or index == 2 else 'png'}"
    image.save(folder / name, quality=70, optimize=True)
    text = corpus_pages.plain(body).strip()
    return {
        "file": name,
        "kind": kind.__name__,
        "text": text,
        "facts": page.facts,
        "rows": page.rows,
    }


def make_corpus(name):
    folder = HERE / "corpus" / name / "images"
    folder.mkdir(parents=True, exist_ok=True)
    plan = [(kind, index) for kind in corpus_pages.SCREENS for index in range(3)]
    plan += [(corpus_pages.letter, index) for index in range(4)]
    truths = [make_image(folder, kind, index, FONTS[name]) for kind, index in plan]
    lines = [json.dumps(truth, ensure_ascii=False) + "\n" for truth in truths]
    (folder.parent / "truth.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    for corpus in FONTS:
        make_corpus(corpus)
