"""What a call has cost, and the most that it can cost."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

from describe_batch.protocol import Reply

_TIER = "service_tier"


class Price(Protocol):
    """In US dollars."""

    def of(self, reply: Reply) -> float: ...

    def at_most(self, tokens_in: int, tokens_out: int) -> float: ...


class FlatPrice(NamedTuple):
    per_million_in: float
    per_million_out: float

    def of(self, reply: Reply) -> float:
        return self.at_most(reply.input_tokens or 0, reply.output_tokens or 0)

    def at_most(self, tokens_in: int, tokens_out: int) -> float:
        return (tokens_in * self.per_million_in + tokens_out * self.per_million_out) / 1e6


class HalfPrice(NamedTuple):
    """Of the flex and batch tiers. The price lists know them for only some models."""

    full: Price
    is_batch: bool

    def of(self, reply: Reply) -> float:
        if self.is_batch or "flex" in (reply.tier or "flex"):
            return self.full.of(replace(reply, tier="default")) / 2
        return self.full.of(reply)

    def at_most(self, tokens_in: int, tokens_out: int) -> float:
        """A flex request may be served at the full price."""
        return self.full.at_most(tokens_in, tokens_out) / (2 if self.is_batch else 1)


class ListedPrice:
    """From the data that ships with genai-prices; nothing is fetched. Raises `LookupError`."""

    def __init__(self, price_list: str, model: str, extra: Mapping[str, Any]) -> None:
        from genai_prices import Usage, calc_price

        self._usage = Usage
        name = model.removeprefix("models/")  # as Gemini lists them
        listed = calc_price(Usage(input_tokens=1), name, provider_id=price_list).model
        asked = {name: value for name, value in extra.items() if isinstance(value, str)}
        tiers = {variant.when.get(_TIER) for variant in listed.price_variants or ()}
        self._asked_tier = asked.get(_TIER)
        self._by_tier = {
            tier: listed.get_prices(datetime.now(UTC), asked | {_TIER: str(tier)})
            for tier in {None, *tiers}
        }
        # Unless the request names a tier, the account's own setting may choose any.
        possible = {None, self._asked_tier} if self._asked_tier in tiers - {None} else self._by_tier
        self._dearest = max(
            (self._by_tier[tier] for tier in possible),
            key=lambda prices: self._cost(prices, input_tokens=1000, output_tokens=1000),
        )

    def of(self, reply: Reply) -> float:
        tokens_in = reply.input_tokens or 0
        written = min(reply.cache_write_tokens or 0, tokens_in)
        return self._cost(
            self._by_tier.get(reply.tier or self._asked_tier, self._by_tier[None]),
            input_tokens=tokens_in,
            output_tokens=reply.output_tokens or 0,
            cache_write_tokens=written,
            cache_read_tokens=min(reply.cache_read_tokens or 0, tokens_in - written),
        )

    def at_most(self, tokens_in: int, tokens_out: int) -> float:
        counts = {"input_tokens": tokens_in, "output_tokens": tokens_out}
        return max(
            self._cost(self._dearest, **counts, cache_write_tokens=written)
            for written in (0, tokens_in)
        )

    def _cost(self, prices: Any, **counts: int) -> float:
        usage = self._usage(**{name: count for name, count in counts.items() if count})
        return float(prices.calc_price(usage)["total_price"])
