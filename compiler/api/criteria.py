"""Adds the acceptance criteria of `--accept` to a plan."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..errors import UserError
from ..plan import CriticGate, Plan

DEFAULT_JUDGE = "reviewer"


def with_criteria(plan: Plan, criteria: Sequence[str]) -> Plan:
    """Returns the plan with a critic gate on the final tree for each criterion."""
    if not criteria:
        return plan
    from ..templates import literal  # Most runs have no criteria, and need not load this.

    supervised = any(stage.role == "supervisor" for stage in plan.stages.values())
    judge = "supervisor" if supervised else DEFAULT_JUDGE
    if judge not in plan.roles:
        raise UserError(f"--accept needs the role {judge}, whose spec has errors.", "Run `orchestrate lint`.")
    if not all(text.strip() for text in criteria):
        raise UserError(
            "--accept is empty.", 'Say what must hold: --accept "The README explains the new flag".'
        )
    gates = (CriticGate(name=" ".join(text.split()), role=judge, ask=literal(text)) for text in criteria)
    return replace(plan, gates=(*plan.gates, *gates))
