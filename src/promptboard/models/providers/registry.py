"""Each provider's address, key and quirks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal


@dataclass(frozen=True)
class Provider:
    """A row of the table. The defaults suit an OpenAI-compatible server of which nothing is known."""

    url: str = ""
    url_variable: str = ""
    key_variable: str = ""
    _: KW_ONLY
    protocol: Literal["chat", "responses", "messages"] = "chat"
    needs_key: bool = True
    # Its id in genai-prices.
    prices: str = ""
    # Its name for max_tokens.
    limit: str = "max_tokens"
    # It promises JSON but takes no schema.
    json_mode: bool = False
    # It has the Responses protocol too, for the requests that need it.
    has_responses: bool = False
    # Whose kind of batch API it has, at half the price.
    batch_api: Literal["openai", "anthropic", ""] = ""
    # Its code for the limit on tokens a minute, which other providers use for an exhausted quota.
    rate_limit_code: str = ""
    # It may cut a prompt that is too long for the context, and not say so.
    cuts_input: bool = False
    # Elsewhere a response format is refused beside tools, or its grammar rules tool calls out.
    schema_with_tools: bool = False
    # Many chat templates allow a system message only first, and some servers move later ones there.
    later_system: bool = False
    # The field that marks a text part as the end of a prefix to cache, and the models that take it.
    mark: Mapping[str, Any] = field(default_factory=dict)
    marked_models: str = ""
    # It caches up to the end of a request without a mark.
    marks_end: bool = False
    # Paths in a Chat Completions usage object.
    cache_reads: str = "prompt_tokens_details.cached_tokens"
    cache_writes: str = "prompt_tokens_details.cache_write_tokens"
    billed: str = ""
    # The tool-call ids that it accepts, if it restricts them.
    call_ids: str = ""
    # What it requires on a tool turn, and on that turn's first call, when another model wrote them.
    foreign_turn: Mapping[str, Any] = field(default_factory=dict)
    foreign_call: Mapping[str, Any] = field(default_factory=dict)


_EPHEMERAL = {"cache_control": {"type": "ephemeral"}}
_OPENAI = Provider(
    "https://api.openai.com/v1",
    "OPENAI_BASE_URL",
    "OPENAI_API_KEY",
    prices="openai",
    limit="max_completion_tokens",
    has_responses=True,
    batch_api="openai",
    schema_with_tools=True,
    later_system=True,
    mark={"prompt_cache_breakpoint": {"mode": "explicit"}},
    marked_models=r"gpt-(5\.([6-9]|\d\d)|[6-9])",
    marks_end=True,
    call_ids=r".{1,40}",
)
RESPONSES_RULES: dict[str, Any] = {
    "protocol": "responses",
    "limit": "max_output_tokens",
    "call_ids": r"[\w-]{1,64}",
}
_QWEN = Provider(
    "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    "DASHSCOPE_BASE_URL",
    "DASHSCOPE_API_KEY",
    json_mode=True,
    mark=_EPHEMERAL,
    rate_limit_code="insufficient_quota",
    marked_models=r"qwen(-plus|-flash|\d[\d.]*-(\w+-)?(max|plus|flash))",
    cache_writes="prompt_tokens_details.cache_creation_input_tokens",
)
_MOONSHOT = Provider(
    "https://api.moonshot.cn/v1",
    "MOONSHOT_BASE_URL",
    "MOONSHOT_API_KEY",
    prices="moonshotai",
    limit="max_completion_tokens",
    # Its schemas are a dialect of its own.
    json_mode=True,
    foreign_turn={"reasoning_content": " "},
)
_ZHIPU = Provider(
    "https://open.bigmodel.cn/api/paas/v4",
    "ZHIPU_BASE_URL",
    "ZHIPU_API_KEY",
    prices="zhipuai",
    json_mode=True,
)

COMPATIBLE = Provider(needs_key=False, cuts_input=True)
PROVIDERS = {
    "openai": _OPENAI,
    "openai-responses": replace(_OPENAI, **RESPONSES_RULES),
    "anthropic": Provider(
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
        protocol="messages",
        prices="anthropic",
        batch_api="anthropic",
        schema_with_tools=True,
        mark=_EPHEMERAL,
        call_ids=r"[\w-]{1,64}",
    ),
    "deepseek": Provider(
        "https://api.deepseek.com",
        "DEEPSEEK_BASE_URL",
        "DEEPSEEK_API_KEY",
        prices="deepseek",
        json_mode=True,
        cache_reads="prompt_cache_hit_tokens",
        foreign_turn={"reasoning_content": ""},
    ),
    "qwen": _QWEN,
    "qwen-cn": replace(_QWEN, url="https://dashscope.aliyuncs.com/compatible-mode/v1"),
    "moonshot": _MOONSHOT,
    "moonshot-intl": replace(_MOONSHOT, url="https://api.moonshot.ai/v1"),
    "zhipu": _ZHIPU,
    "zhipu-intl": replace(_ZHIPU, url="https://api.z.ai/api/paas/v4", prices="zai"),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_BASE_URL",
        "GEMINI_API_KEY",
        prices="google",
        # Google's placeholder for the signature of a call that Gemini didn't make.
        foreign_call={"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}},
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        "OPENROUTER_BASE_URL",
        "OPENROUTER_API_KEY",
        prices="openrouter",
        mark=_EPHEMERAL,
        marked_models=r"~?(anthropic|qwen)/",
        billed="cost",
    ),
    "ollama": Provider(
        "http://localhost:11434/v1", "OLLAMA_BASE_URL", "OLLAMA_API_KEY", needs_key=False, cuts_input=True
    ),
    "vllm": Provider("http://localhost:8000/v1", "VLLM_BASE_URL", "VLLM_API_KEY", needs_key=False),
}
