"""What a call costs, and what it is likely to cost before it is made."""

import math
from collections.abc import Callable, Iterable

Price = Callable[[int, int], float]
"""US dollars for a number of input and output tokens."""


def flat_price(per_million_in: float, per_million_out: float) -> Price:
    return lambda tokens_in, out: (tokens_in * per_million_in + out * per_million_out) / 1e6


def listed_price(price_list: str | None, model: str) -> Price | None:
    """From the data that ships with genai-prices; nothing is fetched."""
    if not price_list:
        return None
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(input_tokens=1), model, provider_id=price_list)
    except LookupError:
        return None

    def price(tokens_in: int, tokens_out: int) -> float:
        usage = Usage(input_tokens=tokens_in, output_tokens=tokens_out)
        return float(listed.model_price.calc_price(usage)["total_price"])

    return price


def estimate_input_tokens(model: str, text: str, sizes: Iterable[tuple[int, int]]) -> int:
    """On the high side for the models we know. The budget corrects it from real usage."""
    return len(text.encode()) // 3 + sum(_image_tokens(model, *size) for size in sizes)


def _image_tokens(model: str, width: int, height: int) -> int:
    if "4o-mini" not in model:
        return max(math.ceil(width / 28) * math.ceil(height / 28), 260)
    scale = min(2048 / max(width, height), 768 / min(width, height), 1)
    return 2833 + 5667 * math.ceil(width * scale / 512) * math.ceil(height * scale / 512)
