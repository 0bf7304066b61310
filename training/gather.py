"""Fetch the fonts, icons and text that pages are drawn from. It needs npm, apt-get and pip."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

MATERIAL = Path(__file__).with_name("material")

# All are under the OFL, Apache, Ubuntu or a like licence.
FAMILIES = {
    "sans": """roboto open-sans noto-sans inter lato source-sans-3 ubuntu arimo carlito
        libre-franklin montserrat poppins nunito-sans raleway work-sans fira-sans pt-sans
        ibm-plex-sans cantarell oxygen rubik barlow dm-sans public-sans mulish karla cabin hind
        titillium-web quicksand roboto-condensed pt-sans-narrow archivo-narrow oswald
        josefin-sans overpass red-hat-text figtree manrope jost exo-2 encode-sans news-cycle
        istok-web geist questrial""",
    "serif": """tinos gelasio noto-serif merriweather lora pt-serif source-serif-4 roboto-slab
        caladea playfair-display eb-garamond libre-baskerville crimson-text bitter
        old-standard-tt""",
    "mono": """roboto-mono source-code-pro jetbrains-mono fira-mono ubuntu-mono cousine
        inconsolata ibm-plex-mono courier-prime cascadia-mono noto-sans-mono anonymous-pro
        pt-mono""",
    "display": """comic-neue lobster anton dancing-script vt323 dotgothic16 share-tech-mono
        abril-fatface patrick-hand orbitron special-elite comfortaa""",
    "segments": "dseg7-classic dseg7-modern dseg14-classic",
    "foreign": """noto-sans-arabic noto-naskh-arabic noto-sans-hebrew noto-sans-thai sarabun
        noto-sans-devanagari noto-sans-bengali noto-sans-tamil noto-sans-georgian
        noto-sans-armenian noto-sans-kr noto-serif-kr noto-sans-sc noto-serif-sc noto-sans-jp
        noto-serif-jp""",
}
WIDELY_COVERING = set(
    """
    roboto open-sans noto-sans inter source-sans-3 arimo montserrat fira-sans ibm-plex-sans
    tinos noto-serif lora roboto-mono source-code-pro cousine libre-franklin
""".split()
)
DEBIAN_FONTS = {
    "fonts-liberation2": r"Liberation(Sans|Serif|Mono)-(Regular|Bold|Italic)\.ttf",
    "fonts-dejavu-core": r"DejaVu(Sans|Serif|SansMono)(-Bold)?\.ttf",
    "fonts-dejavu-extra": r"DejaVuSansCondensed\.ttf",
    "fonts-wine": r"tahoma(bd)?\.ttf",
    "fonts-urw-base35": r"Nimbus(Sans|SansNarrow|Roman|MonoPS)-(Regular|Bold|Italic)\.otf",
}
ICONS = {
    "@mdi/font@7.4.47": r"materialdesignicons-webfont\.ttf",
    "@fortawesome/fontawesome-free@6.7.2": r"fa-(solid-900|regular-400)\.ttf",
    "bootstrap-icons@1.13.1": r"bootstrap-icons\.woff",
}
# These are letters, controls or marks, which the pages draw with a label of their own.
NOT_A_PLAIN_ICON = re.compile(
    r"check|toggle|radio|switch|alpha|numeric|roman|format|^type|square|^circle|record|close|xmark"
    r"|^x\b|^\d|^\w$|-\d|currency|sign|^size|filetype|math|^crop|^stop|^app$|times|dot-circle|^ab"
    r"|circle-(dot|outline)|^(zero|one|two|three|four|five|six|seven|eight|nine)|hashtag|percent"
)
LANGUAGES = """
    de fr es it pt nl pl cs hu ro tr sv da fi hr lt vi ru uk el
""".split()


class Font(TypedDict):
    file: str
    family: str
    group: str
    style: str
    covers: str


class IconFont(TypedDict):
    file: str
    plain: list[int]
    marks: dict[str, int]
    names: dict[str, int]


class Index(TypedDict):
    fonts: list[Font]
    icons: list[IconFont]
    pictures: list[str]
    texts: dict[str, list[str]]


def main() -> None:
    (MATERIAL / "fonts").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        index = Index(
            fonts=[*_web_fonts(scratch), *_debian_fonts(scratch)],
            icons=list(_icons(scratch)),
            pictures=list(_pictures(scratch)),
            texts=_texts(scratch),
        )
    (MATERIAL / "index.json").write_text(json.dumps(index, ensure_ascii=False), "utf-8")


def _npm(scratch: Path, packages: list[str]) -> Iterator[tarfile.TarFile]:
    command = ["npm", "pack", "--silent", *packages]
    for name in subprocess.check_output(command, cwd=scratch, text=True).split():
        with tarfile.open(scratch / name) as archive:
            yield archive


def _members(archive: tarfile.TarFile, pattern: str) -> Iterator[tuple[re.Match[str], bytes]]:
    for member in archive:
        match = re.fullmatch(pattern, Path(member.name).name)
        if match and (file := archive.extractfile(member)):
            yield match, file.read()


def _kept(name: str, data: bytes) -> dict[int, str]:
    from fontTools.ttLib import TTFont  # the tests import this module, and lack the train extra

    (path := MATERIAL / "fonts" / name).write_bytes(data)
    return dict(TTFont(path).getBestCmap())


def _font(name: str, data: bytes, family: str, group: str, style: str) -> Font:
    covers = "".join(map(chr, sorted(code for code in _kept(name, data) if code < 0xFFFF)))
    return {"file": name, "family": family, "group": group, "style": style, "covers": covers}


def _web_fonts(scratch: Path) -> Iterator[Font]:
    named = [(family, group) for group, names in FAMILIES.items() for family in names.split()]
    archives = _npm(scratch, [f"@fontsource/{family}@5" for family, _ in named])
    styles = {"300-normal": "light", "400-normal": "regular", "700-normal": "bold"}
    styles["400-italic"] = "italic"
    for (family, group), archive in zip(named, archives, strict=True):
        subsets = (
            "latin|latin-ext|vietnamese|cyrillic|greek" if family in WIDELY_COVERING else "latin"
        )
        if group == "foreign":  # the last numbered slices have the most common characters
            subsets = "arabic|hebrew|thai|devanagari|bengali|tamil|georgian|armenian|11[7-9]"
        wanted = "[47]00-normal" if group == "foreign" else "|".join(styles)
        for match, data in _members(archive, rf"{family}-(?:{subsets})-({wanted})\.woff"):
            yield _font(match[0], data, family, group, styles[match[1]])


def _debian(scratch: Path, package: str) -> Path:
    subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
    subprocess.run(["dpkg", "-x", *scratch.glob(f"{package}_*.deb"), scratch / package], check=True)
    return scratch / package


def _debian_fonts(scratch: Path) -> Iterator[Font]:
    for package, pattern in DEBIAN_FONTS.items():
        for path in sorted(_debian(scratch, package).rglob("*.?tf")):
            if re.fullmatch(pattern, name := path.name) and not path.is_symlink():
                group = (
                    "mono"
                    if "Mono" in name
                    else "serif"
                    if re.search("Serif|Roman", name)
                    else "sans"
                )
                style = (
                    "bold"
                    if re.search("Bold|bd", name)
                    else "italic"
                    if "Ital" in name
                    else "regular"
                )
                family = path.stem.partition("-")[0].removesuffix("bd")
                yield _font(name, path.read_bytes(), family, group, style)


def _icons(scratch: Path) -> Iterator[IconFont]:
    for archive, pattern in zip(_npm(scratch, list(ICONS)), ICONS.values(), strict=True):
        for match, data in _members(archive, pattern):
            names = {name: code for code, name in _kept(match[0], data).items() if code > 0xE000}
            plain = [code for name, code in names.items() if not NOT_A_PLAIN_ICON.search(name)]
            marks = {name: code for name, code in names.items() if NOT_A_PLAIN_ICON.search(name)}
            yield {"file": match[0], "plain": plain, "marks": marks, "names": names}


def _pictures(scratch: Path) -> Iterator[str]:
    """Icons in colour: Tango's (public domain) and Mark James's Silk (CC BY 3.0)."""
    (MATERIAL / "pictures").mkdir(exist_ok=True)
    for package in "tango-icon-theme", "famfamfam-silk":
        for path in sorted(_debian(scratch, package).rglob("*.png")):
            if not (
                path.is_symlink() or re.search("text_|font|tick|cross|accept|style", path.name)
            ):
                name = f"{path.parent.parent.name}-{path.name}"
                (MATERIAL / "pictures" / name).write_bytes(path.read_bytes())
                yield name


def _texts(scratch: Path) -> dict[str, list[str]]:
    """Django's messages (BSD), its and Python's own source (PSF), and SCOWL's words."""
    download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "django==5.2"]
    subprocess.run(download, cwd=scratch, check=True)
    with zipfile.ZipFile(next(scratch.glob("[Dd]jango*.whl"))) as wheel:

        def read(pattern: str) -> str:
            return "\n".join(
                wheel.read(n).decode() for n in wheel.namelist() if re.search(pattern, n)
            )

        texts = {
            language: re.findall(
                r'^msgstr "([^%<{\\\n"]{2,})"', read(rf"/{language}/.*\.po$"), re.M
            )
            for language in LANGUAGES
        }
        texts["labels"] = re.findall(r'^msgid "([^%<{\\\n"]{2,})"', read(r"/de/.*\.po$"), re.M)
        code = read(r"admin.*(?<!min)\.(js|css|html)$").splitlines()[::3]
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = [line.strip() for path in library for line in path.read_text("utf-8").splitlines()]
    is_prose = re.compile(r"(# )?[A-Za-z][A-Za-z ,.'()-]{40,}").fullmatch
    texts["prose"] = [line.removeprefix("# ") for line in lines if is_prose(line)]
    code += [line for line in lines if not is_prose(line)][::4]
    texts["code"] = [
        line.strip() for line in code if line.isascii() and 0 < len(line.strip()) < 100
    ]
    scowl = _debian(scratch, "wamerican") / "usr/share"
    shutil.copy(scowl / "doc/wamerican/copyright", MATERIAL / "words-copyright.txt")
    words = (scowl / "dict/american-english").read_text("utf-8")
    texts["words"] = [word for word in words.split() if not word.endswith("'s")]
    return texts


if __name__ == "__main__":
    main()
