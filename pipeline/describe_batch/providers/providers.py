"""One row for each vendor: its wire format, address, key and limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from describe_batch.providers import anthropic, gemini, ollama, openai
from describe_batch.providers.batches.anthropic import AnthropicBatches
from describe_batch.providers.batches.api import BatchApi
from describe_batch.providers.batches.gemini import GeminiBatches
from describe_batch.providers.batches.openai import OpenAiBatches
from describe_batch.providers.wire import Wire


@dataclass(frozen=True)
class Provider:
    wire: Wire
    base_url: str | None
    key_env: str | None = None
    domains: tuple[str, ...] = ()
    """Where `key_env` may be sent."""
    price_list: str | None = None
    """Its id in genai-prices."""
    token_field: str = "max_tokens"
    """At its own domains. Every other server knows `max_tokens`."""
    key_header: str | None = None
    root_path: str = "/v1"
    """Of Chat Completions, at an address that has no path."""
    thinking_field: str | None = None
    """The limit on thinking, where that on the answer leaves it out."""
    output_limits: Mapping[str, int] = field(default_factory=dict)
    """Models that reject a higher token limit."""
    out_of_quota: tuple[str, ...] = ()
    """What its errors say, in lower case, when waiting a few minutes will not help."""
    only_slowed: tuple[str, ...] = ()
    """What means "out of quota" elsewhere, but here names a limit by the minute."""
    answers_blind: bool = False
    """Whether a model without vision drops the image and answers the prompt alone."""
    batches: type[BatchApi] | None = None
    flex_field: str | None = None
    """What a request calls its tier."""
    wait_header: str | None = None
    """Tells the server how many seconds a flex request may wait."""
    cloud_suffix: str | None = None
    """Ends the name of a model that a local server passes on to the vendor's cloud."""
    structure: Literal["schema", "json", "none"] = "schema"
    """What it can hold a reply to."""
    max_images: int = 16
    """In one request."""

    def owns(self, host: str) -> bool:
        return any(f".{host}".endswith(f".{domain}") for domain in self.domains)


_NEWER_FIELD = "max_completion_tokens"

PROVIDERS = {
    "openai": Provider(
        openai,
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        ("api.openai.com",),
        "openai",
        _NEWER_FIELD,
        out_of_quota=("insufficient_quota", "credit_balance", "spend_limit", "usage_limit"),
        batches=OpenAiBatches,
        flex_field="service_tier",
    ),
    "anthropic": Provider(
        anthropic,
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        ("api.anthropic.com",),
        "anthropic",
        out_of_quota=("billing_error", "credit balance", "usage limits"),
        batches=AnthropicBatches,
    ),
    "gemini": Provider(
        gemini,
        "https://generativelanguage.googleapis.com",
        "GEMINI_API_KEY",
        ("generativelanguage.googleapis.com",),
        "google",
        out_of_quota=("perday", "failed_precondition", "prepayment"),
        batches=GeminiBatches,
        flex_field="serviceTier",
        wait_header="X-Server-Timeout",
    ),
    "ollama": Provider(
        ollama,
        "http://localhost:11434",
        "OLLAMA_API_KEY",
        ("ollama.com",),
        answers_blind=True,
        cloud_suffix="cloud",
        max_images=4,  # more may not fit its context
    ),
    "azure": Provider(
        openai,
        None,
        "AZURE_OPENAI_API_KEY",
        ("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
        "azure",
        _NEWER_FIELD,
        "api-key",
        root_path="/openai/v1",
    ),
    "openrouter": Provider(
        openai,
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        ("openrouter.ai",),
        "openrouter",
    ),
    "vllm": Provider(openai, "http://localhost:8000/v1"),
    "llamacpp": Provider(openai, "http://localhost:9931/v1"),
    "lmstudio": Provider(openai, "http://localhost:1234/v1"),
    "zhipu": Provider(
        openai,
        "https://api.z.ai/api/paas/v4",
        "ZHIPU_API_KEY",
        ("api.z.ai", "open.bigmodel.cn"),
        "zai",
        output_limits={"glm-4v-flash": 1024},
        out_of_quota=tuple(f'"code": "{code}"' for code in (1113, 1304, 1308, 1309, 1310)),
        structure="none",
    ),
    "dashscope": Provider(
        openai,
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
        ("dashscope-intl.aliyuncs.com", "dashscope.aliyuncs.com"),
        thinking_field="thinking_budget",
        out_of_quota=("arrearage", "freetieronly"),
        only_slowed=("insufficient_quota",),
        structure="json",
    ),
    "moonshot": Provider(
        openai,
        "https://api.moonshot.ai/v1",
        "MOONSHOT_API_KEY",
        ("api.moonshot.ai", "api.moonshot.cn"),
        "moonshotai",
        out_of_quota=("exceeded_current_quota",),
        structure="json",
    ),
}

# A gateway passes on its vendors' errors and models, so these hold at any address.
OUT_OF_QUOTA = tuple(clue for provider in PROVIDERS.values() for clue in provider.out_of_quota)
OUTPUT_LIMITS = {
    model: limit
    for provider in PROVIDERS.values()
    for model, limit in provider.output_limits.items()
}
ONE_IMAGE_MODELS = {"glm-4v-flash"}
CLOUD_SUFFIXES = tuple(filter(None, (provider.cloud_suffix for provider in PROVIDERS.values())))


def vendor_at(host: str, named: Provider) -> Provider:
    """Whose quirks apply: any vendor of Chat Completions can also be reached as `openai`."""
    alike = (provider for provider in PROVIDERS.values() if provider.wire is named.wire)
    return next((provider for provider in alike if provider.owns(host)), named)
