"""Costs that are estimated from tokens."""

from agent_clis import DONE, WRITE, needs_clis
from msgspec.structs import replace
from sites import CODER, write

from teamwright.compiler.plan import Executor
from teamwright.runtime import executors
from teamwright.runtime.executors.prices import add_priced_usage
from teamwright.runtime.model.jobs import Usage


def cost(model, cached=0):
    return add_priced_usage(Usage(), model, 100_000, 1000, cached).cost_usd


def test_a_listed_model_has_its_list_price_and_cached_input_costs_less():
    assert cost("gpt-5") == cost("openai/gpt-5") == 0.135  # $1.25 and $10 a million.
    assert cost("gpt-5", cached=100_000) == 0.0225
    assert add_priced_usage(Usage(), "gpt-5", 1, 1).cost_is_estimate


def test_a_model_newer_than_the_list_has_a_price_and_an_unknown_one_has_none():
    assert cost("gpt-99-next") > 0 and cost("gemini-99-next") > 0
    assert add_priced_usage(Usage(), "my-own", 5, 2, 1) == Usage(
        input_tokens=5, cached_input_tokens=1, output_tokens=2
    )


def test_a_budget_can_rest_on_codex_only_if_its_model_has_a_price(place):
    codex = Executor(name="codex", kind="codex")
    assert executors.reports_cost(codex, CODER)
    assert not executors.reports_cost(codex, replace(CODER, model="my-own"))
    write(place.home, {".codex/config.toml": 'model = "my-own"'})
    assert not executors.reports_cost(codex, CODER)
    assert executors.reports_cost(replace(codex, model="gpt-5"), CODER)


@needs_clis
def test_codex_is_priced_by_the_model_that_it_ran(place, model):
    model.plays(WRITE, DONE)
    usage = place.ask({"kind": "codex", "model": "gpt-5"}).usage
    assert (usage.cost_usd, usage.cost_is_estimate) == (2 * 0.000325, True)
