"""Find the secrets that QR codes hold: one-time-password seeds, Wi-Fi keys and VPN keys."""

import re
from collections.abc import Iterator

from describe_batch.privacy.secret import Secret

_KINDS = {
    "otp_seed": re.compile(r"otpauth(?:-migration)?://.*?[?&](?:secret|data)=([^&\s]+)", re.I),
    "password": re.compile(r"\bWIFI:(?:(?:\\.|[^;\\\n])*;)*?P:((?:\\.|[^;\\\n])+)", re.I),
    "private_key": re.compile(r"\b(?:Private|Preshared)Key ?= ?([\w+/]{40,}=)"),
}


def code_secrets_in(text: str) -> Iterator[Secret]:
    for kind, pattern in _KINDS.items():
        yield from (Secret(*match.span(1), kind) for match in pattern.finditer(text))
