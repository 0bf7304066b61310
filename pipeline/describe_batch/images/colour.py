"""Bring any colour mode to 8-bit RGB without losing what is written in it."""

from PIL import Image, ImageStat

_DEEP_MODES = {"I", "I;16", "I;16B", "I;16L", "I;16N", "F"}
_BLANK_RANGE = 6
_SAMPLE = (64, 64)
_AROUND_A_STROKE = (17, 17)
_SPARSE = 100
_FEWEST_MARKED_PIXELS = 200


def flatten(image: Image.Image) -> Image.Image:
    if image.mode in _DEEP_MODES:
        image = _stretch_to_8_bits(image)
    if image.has_transparency_data and not is_opaque(image):
        return _on_contrasting_background(image if image.mode == "RGBA" else image.convert("RGBA"))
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
    visible = ImageStat.Stat(image.convert("L"), _marks_on_the_clear_part(image))
    shades = visible.h
    dark, light = sum(shades[:64]), sum(shades[192:])
    if min(dark, light) > 0.1 * visible.count[0]:
        shade = 128  # Both black and white marks stand there.
    else:
        shade = 0 if visible.count[0] and visible.mean[0] > 150 else 255
    background = Image.new("RGB", image.size, (shade,) * 3)
    background.paste(image, mask=image)
    return background


def _marks_on_the_clear_part(image: Image.Image) -> Image.Image:
    """A mask of thin marks, if there are any. Large shapes bring their own ground."""
    import cv2  # Pillow's blur takes longer than decoding does
    import numpy as np

    shown = cv2.threshold(np.asarray(image.getchannel("A")), 32, 255, cv2.THRESH_BINARY)[1]
    density = cv2.blur(shown, _AROUND_A_STROKE, borderType=cv2.BORDER_REPLICATE)
    thin = shown * (density < _SPARSE)
    return Image.fromarray(thin if cv2.countNonZero(thin) >= _FEWEST_MARKED_PIXELS else shown)
