"""One row for each vendor: its wire format, address, key and limits."""

from dataclasses import dataclass

from describe_batch.providers import anthropic, gemini, ollama, openai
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


_NEWER_FIELD = "max_completion_tokens"

PROVIDERS = {
    "openai": Provider(
        openai,
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        ("api.openai.com",),
        "openai",
        _NEWER_FIELD,
    ),
    "anthropic": Provider(
        anthropic,
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        ("api.anthropic.com",),
        "anthropic",
    ),
    "gemini": Provider(
        gemini,
        "https://generativelanguage.googleapis.com",
        "GEMINI_API_KEY",
        ("generativelanguage.googleapis.com",),
        "google",
    ),
    "ollama": Provider(ollama, "http://localhost:11434", "OLLAMA_API_KEY", ("ollama.com",)),
    "azure": Provider(
        openai,
        None,
        "AZURE_OPENAI_API_KEY",
        ("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
        "azure",
        _NEWER_FIELD,
        "api-key",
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
    ),
    "dashscope": Provider(
        openai,
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
        ("dashscope-intl.aliyuncs.com", "dashscope.aliyuncs.com"),
    ),
    "moonshot": Provider(
        openai,
        "https://api.moonshot.ai/v1",
        "MOONSHOT_API_KEY",
        ("api.moonshot.ai", "api.moonshot.cn"),
        "moonshotai",
    ),
}

OUTPUT_LIMITS = {"glm-4v-flash": 1024}
"""Models that reject a higher token limit."""
