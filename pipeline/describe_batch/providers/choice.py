"""Resolve the names in the settings to the backends that will be asked, in order."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from describe_batch.errors import SetupError
from describe_batch.images.upload import UploadLimits
from describe_batch.protocol import Backend
from describe_batch.providers.batches.api import Batching
from describe_batch.providers.caption import Captions, captions_for
from describe_batch.providers.http import HttpBackend
from describe_batch.providers.prices import FlatPrice, HalfPrice, ListedPrice, Price
from describe_batch.providers.providers import ONE_IMAGE_MODELS, OUTPUT_LIMITS, PROVIDERS
from describe_batch.providers.tokens import InputTokens, input_tokens
from describe_batch.records import LOCAL, AnswerKind
from describe_batch.settings import BackendEntry, BackendSettings, Tier
from describe_batch.text import digest

_TIER_NAMES = {"flex": "flex tier", "batch": "batch API"}
_ALIASES = {
    "llama.cpp": "llamacpp",
    "llama-cpp": "llamacpp",
    "lm-studio": "lmstudio",
    "azure-openai": "azure",
}


@dataclass(frozen=True)
class Remote:
    """A backend other than the local one, with what a run has to know of it."""

    backend: Backend
    entry: BackendEntry
    tier: Tier = "standard"

    @property
    def name(self) -> str:
        return self.backend.name

    @property
    def identity(self) -> Mapping[str, Any]:
        """What was chosen that changes an answer. Defaults stay out, so ours may change."""
        entry = self.entry
        chosen = {
            "backend": self.backend.name,
            "model": self.backend.model,
            "max_tokens": entry.max_tokens,
            "detail": entry.detail,
            "max_image_side": entry.max_image_side,
            "max_image_bytes": entry.max_image_bytes,
            "extra": entry.extra,
        }
        return {name: value for name, value in chosen.items() if value}

    @cached_property
    def key(self) -> str:
        return digest(self.identity)

    @property
    def batching(self) -> Batching:
        """Only such a backend is given the batch tier."""
        assert isinstance(self.backend, Batching)
        return self.backend

    @property
    def upload_limits(self) -> UploadLimits:
        default = UploadLimits()
        return UploadLimits(
            self.entry.max_image_side or default.max_side,
            self.entry.max_image_bytes or default.max_bytes,
        )

    @property
    def limits_of_one_call(self) -> UploadLimits:
        """For a request that has all the parts of its picture."""
        usual = PROVIDERS[self.entry.provider].max_images
        most = self.entry.max_images or (1 if self.backend.model in ONE_IMAGE_MODELS else usual)
        return replace(self.upload_limits, max_images=most)

    def token_limit(self, usual: int, enlarged: bool = False) -> int:
        """`usual` holds unless the user has set one."""
        wanted = (self.entry.max_tokens or usual) * (3 if enlarged else 1)
        return min(wanted, OUTPUT_LIMITS.get(self.backend.model, wanted))

    def most_output(self, room: int) -> int:
        return self.backend.most_output(room) if isinstance(self.backend, HttpBackend) else room

    def input_tokens(self, text: str, sizes: Iterable[tuple[int, int]]) -> InputTokens:
        return input_tokens(self.backend.model, self.entry.detail, text, sizes)

    @cached_property
    def price(self) -> Price | None:
        full = self._full_price()
        return HalfPrice(full, self.tier == "batch") if full and self.tier != "standard" else full

    def _full_price(self) -> Price | None:
        entry = self.entry
        if entry.price_in is not None and entry.price_out is not None:
            return FlatPrice(entry.price_in, entry.price_out)
        price_list = isinstance(self.backend, HttpBackend) and PROVIDERS[entry.provider].price_list
        with suppress(LookupError):
            asked = {"service_tier": "default"} if self.tier == "batch" else entry.extra
            return ListedPrice(price_list, self.backend.model, asked) if price_list else None
        return None


class Local(NamedTuple):
    """The reader on this machine."""

    captions: Captions | None = None
    name: str = LOCAL


Chain = tuple[Remote | Local, ...]
"""Who to ask, in order."""


def choose(settings: BackendSettings, needs_keys: bool) -> dict[AnswerKind, Chain]:
    """The chain for each kind of job that the mode calls for."""
    # --model and its kin go to the describer, or to the transcriber if only that one is remote.
    flagged = (
        settings.transcriber
        if settings.describer == LOCAL or settings.mode == "ocr"
        else settings.describer
    )
    flagged = settings.describer if flagged == LOCAL else flagged
    if flagged == LOCAL and (settings.base_url or settings.api_key_env):
        raise SetupError("--base-url and --api-key-env need a backend, such as --backend openai.")
    wanted: dict[AnswerKind, list[str | Backend]] = {}
    if settings.mode != "describe":
        wanted["ocr"] = [settings.transcriber, *settings.ocr_fallback]
    if settings.mode != "ocr":
        wanted["describe"] = [settings.describer, *settings.fallback]
    named = {_handle(name): name for names in wanted.values() for name in names}
    # A fallback is asked at once, or one refusal would hold its image up for another night.
    tiers = {_handle(names[0]): settings.tier for names in wanted.values() if names[0] != LOCAL}
    if not tiers and settings.tier != "standard":
        raise SetupError(
            f"The local backend has no {_TIER_NAMES[settings.tier]}. Name one that has with "
            "--backend, or leave --tier out."
        )
    made: dict[object, Remote | Local] = {
        handle: _remote(name, settings, name == flagged, needs_keys, tiers.get(handle, "standard"))
        for handle, name in named.items()
        if name != LOCAL
    }
    # --model names a caption model only where it can mean no other.
    captions = LOCAL in wanted.get("describe", ()) and captions_for(
        None if made else settings.model
    )
    made[LOCAL] = Local(captions or None)
    return {
        kind: tuple(made[handle] for handle in dict.fromkeys(map(_handle, names)))
        for kind, names in wanted.items()
    }


def _remote(
    name: str | Backend, settings: BackendSettings, with_flags: bool, needs_key: bool, tier: Tier
) -> Remote:
    entry = (
        entry_named(name, settings, with_flags)
        if isinstance(name, str)
        else _with_flags(BackendEntry(), settings)
    )
    if entry.price_in is None:
        entry = replace(entry, price_in=settings.price_in, price_out=settings.price_out)
    _check_tier(name, entry, tier)
    backend = HttpBackend(name, entry, needs_key, tier == "flex") if isinstance(name, str) else name
    if settings.block_images:
        raise SetupError(f"block_images is on, so the backend {backend.name} may not be used.")
    if settings.no_upload and not getattr(backend, "is_local", False):
        raise SetupError(
            f"--no-upload forbids the backend {backend.name}: it would send images off this "
            "machine. Use the local backend, or a server on localhost."
        )
    return Remote(backend, entry, tier)


def _check_tier(name: str | Backend, entry: BackendEntry, tier: Tier) -> None:
    able = [n for n, p in PROVIDERS.items() if (p.flex_field if tier == "flex" else p.batches)]
    if tier != "standard" and not (isinstance(name, str) and entry.provider in able):
        raise SetupError(
            f"The backend {name if isinstance(name, str) else name.name} has no "
            f"{_TIER_NAMES[tier]}. Use {' or '.join(able)}, or leave --tier out."
        )


def entry_named(name: str, settings: BackendSettings, with_flags: bool = False) -> BackendEntry:
    entry = settings.backends.get(name) or BackendEntry(provider=name)
    provider = _ALIASES.get(entry.provider.lower(), entry.provider.lower())
    if provider not in PROVIDERS and entry.provider == name and entry.base_url:
        provider = "openai"
    if provider not in PROVIDERS:
        known = ", ".join(dict.fromkeys([LOCAL, *PROVIDERS, *settings.backends]))
        raise SetupError(
            f"There is no backend or provider named {entry.provider}. Choose from: {known}."
        )
    entry = replace(entry, provider=provider)
    return _with_flags(entry, settings) if with_flags else entry


def _with_flags(entry: BackendEntry, settings: BackendSettings) -> BackendEntry:
    if settings.base_url not in (None, entry.base_url):
        entry = replace(entry, api_key_env=None)  # it was meant for the entry's own address
    flags = ("model", "base_url", "api_key_env", "max_tokens", "price_in", "price_out")
    given = {flag: getattr(settings, flag) for flag in flags}
    return replace(entry, **{flag: value for flag, value in given.items() if value is not None})


def _handle(name: str | Backend) -> object:
    return name if isinstance(name, str) else id(name)
