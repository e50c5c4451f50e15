"""How tokens and costs are added up and worded."""

from world import World, plan_of, stage, writes

from teamwright.cli.views.formatting import spending
from teamwright.runtime.model.jobs import Usage


def test_cached_tokens_are_shown_apart_and_one_estimate_makes_the_total_an_estimate():
    estimated = Usage(input_tokens=1000, cached_input_tokens=900, cost_usd=1, cost_is_estimate=True)
    exact = Usage(input_tokens=500, cached_input_tokens=100, output_tokens=7, cost_usd=0.5)
    script = {"a": writes({"a": ""}) | {"usage": estimated}, "b": writes({"b": ""}) | {"usage": exact}}
    run = World(plan_of(stage("a"), stage("b")), script).go().run
    expected = "2 agent calls · 1,500 tokens in (1,000 cached, 500 uncached), 7 out · $1.50 (estimated)"
    assert spending(run.agent_calls, run.usage) == expected
    assert spending(1, exact).endswith("$0.50")
