"""Draw an SVG without letting it load anything from outside itself."""

import re
from xml.etree import ElementTree

from describe_batch.errors import ImageError, TransientError

_SIDE = 2048
_MAX_BYTES = 16 * 2**20
_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*"
    rb"(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE svg[^[>]*(?:\[.*?\])?\s*>\s*)*+<svg\b",
    re.S,
)
_SELF_CONTAINED = re.compile(r"#|data:image/(?:png|jpe?g|gif|webp)[;,]")
_INSTALLED_SOMEWHERE = "Arial, 'Liberation Sans', 'DejaVu Sans', 'Noto Sans'"


def is_svg(data: bytes) -> bool:
    return bool(_START.match(data[:8192]))


def rasterise(data: bytes) -> bytes:
    """A PNG with the drawing's proportions, at most 2048 pixels a side."""
    try:
        import resvg_py
    except ImportError:
        message = "SVG needs the svg extra, which is one package: pip install resvg-py"
        raise TransientError("missing_extra", message) from None
    if len(data) > _MAX_BYTES:
        raise ImageError("too_large", "The SVG is over 16 MiB. Export it as a PNG.")
    root = ElementTree.fromstring(data)
    for element in root.iter():
        for name, value in list(element.attrib.items()):
            if name.endswith("href") and not _SELF_CONTAINED.match(value.strip()):
                del element.attrib[name]
            elif name.endswith("href") and value.strip()[0] == "#" and "mage" in element.tag:
                del element.attrib[name]  # on an image, even this would be tried as a file name
        # The renderer drops text whose font is not installed, unless it is given another.
        if "font-family" in element.attrib or element is root:
            element.set(
                "font-family", f"{element.get('font-family', 'Arial')}, {_INSTALLED_SOMEWHERE}"
            )
    markup = ElementTree.tostring(root, encoding="unicode")
    markup = re.sub(r"(font-family\s*:[^;}\"<]+)", rf"\1, {_INSTALLED_SOMEWHERE}", markup)
    return bytes(resvg_py.svg_to_bytes(svg_string=markup, width=_SIDE, height=_SIDE, dpi=96))
