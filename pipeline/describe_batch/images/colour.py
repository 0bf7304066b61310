"""Bring any colour mode to 8-bit RGB without losing what is written in it."""

from PIL import Image, ImageChops, ImageFilter, ImageStat

_DEEP_MODES = {"I", "I;16", "I;16B", "I;16L", "I;16N", "F"}
_BLANK_RANGE, _SAMPLE = 6, (64, 64)
_STROKE_REACH, _SPARSE, _FEWEST_MARKED_PIXELS = 8, 100, 200


def flatten(image: Image.Image) -> Image.Image:
    if image.mode in _DEEP_MODES:
        image = _stretch_to_8_bits(image)
    if image.has_transparency_data and not is_opaque(image):
        return _on_contrasting_background(image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def is_opaque(image: Image.Image) -> bool:
    """Whether an image has an alpha channel that hides nothing, as most screenshots' does."""
    return image.mode == "RGBA" and image.getchannel("A").getextrema()[0] == 255


def is_blank(page: Image.Image) -> bool:
    """Whether an RGB page is one flat colour, give or take compression noise."""
    sample = page.resize(_SAMPLE, Image.Resampling.NEAREST)
    return all(
        high - low <= _BLANK_RANGE
        for image in (sample, page)
        for low, high in ImageStat.Stat(image).extrema
    )


def _stretch_to_8_bits(image: Image.Image) -> Image.Image:
    # A plain conversion clips at 255, and files seldom use the whole of their nominal range.
    import numpy as np

    values = np.nan_to_num(np.array(image, dtype=np.float32), copy=False)
    values -= values.min()
    values *= 255 / (float(values.max()) or 1)
    return Image.fromarray(values.astype(np.uint8))


def _on_contrasting_background(image: Image.Image) -> Image.Image:
    alpha, grey = image.getchannel("A"), image.convert("L")
    shown = alpha.point(lambda opacity: 255 * (opacity > 32))
    # Thin marks on the clear part need the contrast. Large shapes bring their own ground.
    sparse = shown.filter(ImageFilter.BoxBlur(_STROKE_REACH)).point(lambda n: 255 * (n < _SPARSE))
    visible = ImageStat.Stat(grey, ImageChops.darker(shown, sparse))
    if visible.count[0] < _FEWEST_MARKED_PIXELS:
        visible = ImageStat.Stat(grey, shown)
    shades = visible.h
    dark, light = sum(shades[:64]), sum(shades[192:])
    if min(dark, light) > 0.1 * visible.count[0]:
        shade = 128  # Both black and white marks stand on the clear part.
    else:
        shade = 0 if visible.count[0] and visible.mean[0] > 150 else 255
    background = Image.new("RGB", image.size, (shade,) * 3)
    background.paste(image, mask=alpha)
    return background
