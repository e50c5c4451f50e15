"""Imports LiteLLM in a thread, because that takes seconds, and keeps it off the network and the terminal."""

import asyncio
import logging
import os
import warnings
from functools import cache
from importlib import import_module
from typing import Any

from ...compiler.plan import Json


async def load_litellm() -> Any:
    return await asyncio.to_thread(_import_litellm)


@cache
def _import_litellm() -> Any:
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    # In its default mode it loads a .env file into our environment, where nothing would mask the values.
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    # Pydantic gives this warning about LiteLLM's own types at the first request to Gemini.
    warnings.filterwarnings("ignore", ".*using the `ReadOnly` qualifier", UserWarning, "pydantic")
    litellm: Any = import_module("litellm")
    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


def endpoint(model: str, api_base: str | None, api_key_env: str | None) -> Json:
    """Returns the arguments that tell LiteLLM where to send a request."""
    key = os.environ.get(api_key_env or "")
    uses_openai_client = "/" not in model or model.partition("/")[0] in ("", "openai")
    if not key and api_base and uses_openai_client:
        key = "none"  # Without a key, the client would send the user's OPENAI_API_KEY to this server.
    return {"model": model, "api_base": api_base, "api_key": key, "max_retries": 0}
