"""Finds the variables in which OpenCode looks for its provider's key."""

import re
from contextlib import suppress
from pathlib import Path

import msgspec

from ....compiler.plan import Json
from ..cli_secrets import BEDROCK, VERTEX

_IRREGULAR = {
    "alibaba": ("DASHSCOPE_API_KEY", "ALIBABA_*_API_KEY"),
    "amazon": BEDROCK,
    "cloudflare": ("CLOUDFLARE_API_*",),
    "databricks": ("DATABRICKS_TOKEN",),
    "digitalocean": ("DIGITALOCEAN_ACCESS_TOKEN",),
    "github": ("GITHUB_TOKEN",),
    "gitlab": ("GITLAB_TOKEN",),
    "google": ("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", *VERTEX),
    "huggingface": ("HF_TOKEN",),
    "moonshotai": ("MOONSHOT_API_KEY",),
    "sap": ("AICORE_SERVICE_KEY",),
    "togetherai": ("TOGETHER_API_KEY",),
    "vercel": ("AI_GATEWAY_API_KEY",),
    "zai": ("ZHIPU_API_KEY",),
    "zhipuai": ("ZHIPU_API_KEY",),
}
"""Well-known providers whose key is not in NAME_API_KEY, by the first word of their name."""


class _Provider(msgspec.Struct):
    env: list[str] = []


def key_variables(model: str | None, settings: Json, model_list: Path) -> list[str]:
    """Returns names and patterns. `model_list` is OpenCode's download from models.dev, and may not exist."""
    model = model or settings.get("model")
    names = ["OPENCODE_*"]
    if model:
        providers = [model.partition("/")[0]]
    else:
        # OpenCode chooses a model itself, among the providers that it finds a key or settings for.
        providers = [*settings.get("provider", ()), *settings.get("enabled_providers", ())]
        names.append("*_API_KEY")
    listed = _listed_providers(model_list)
    for provider in providers:
        word = re.split(r"[-.]", provider)[0]
        names.extend(_IRREGULAR.get(word, [f"{word.upper()}*_API_KEY"]))
        names.extend(listed.get(provider, _Provider()).env)
        names.extend(settings.get("provider", {}).get(provider, {}).get("env", ()))
    return names


def _listed_providers(model_list: Path) -> dict[str, _Provider]:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(model_list.read_bytes(), type=dict[str, _Provider])
    return {}
