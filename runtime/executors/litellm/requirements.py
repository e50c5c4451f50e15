"""Checks that a `litellm` executor has its extra, a model and a key, and looks up the model's prices.

The preview uses this module, so it does not import LiteLLM, which takes seconds.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec import Struct

from ....compiler.errors import UserError
from ....compiler.plan import Executor, Prices, Role
from ...tools.requirements import missing_extra, model_key_problem

_PRICE_LIST = "model_prices_and_context_window_backup.json"


class ModelListing(Struct, frozen=True):
    litellm_provider: str = ""
    input_cost_per_token: float | None = None
    output_cost_per_token: float | None = None


def problem(executor: Executor, role: Role) -> UserError | None:
    who = f"The executor `{executor.name}`"
    if error := missing_extra(who, "litellm", "litellm") or missing_extra(who, "litellm", "mcp"):
        return error
    model = model_of(executor, role)
    if not model:
        return UserError(
            f"{who} names no model.",
            f"Write specs/executors/{executor.name}.yaml with `kind: litellm` and `model: PROVIDER/MODEL`.",
        )
    return model_key_problem(who, model, executor.api_base, executor.api_key_env)


def model_of(executor: Executor, role: Role) -> str | None:
    return role.model or executor.model


def knows_price(executor: Executor, role: Role) -> bool:
    return bool(own_prices(executor, role) or listed_prices(model_of(executor, role) or ""))


def own_prices(executor: Executor, role: Role) -> Prices | None:
    """Returns the spec's `prices`, unless the role names a different model than the one they are for."""
    return executor.prices if executor.model in (None, model_of(executor, role)) else None


def listed_prices(model: str) -> Prices | None:
    """Returns the prices in LiteLLM's list, which names a model with or without its provider's prefix."""
    listing = _listings().get(model)
    if listing is None:
        provider, _, name = model.partition("/")
        listing = _listings().get(name)
        if listing is None or not listing.litellm_provider.startswith(provider):
            return None
    if listing.input_cost_per_token is None or listing.output_cost_per_token is None:
        return None
    return Prices(input=listing.input_cost_per_token * 10**6, output=listing.output_cost_per_token * 10**6)


@cache
def _listings() -> dict[str, ModelListing]:
    package = find_spec("litellm")
    if not package or not package.origin:
        return {}
    path = Path(package.origin).with_name(_PRICE_LIST)
    if not path.exists():
        return {}
    return msgspec.json.decode(path.read_bytes(), type=dict[str, ModelListing])
