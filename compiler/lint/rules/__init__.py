"""The lint rules. A rule is a function that yields findings, and is listed in one of the two tables."""

from collections.abc import Callable, Iterable

from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.flow import Flow
from ...resolve.spec import Spec
from ...sources import KINDS
from . import (
    commands,
    files,
    inputs,
    links,
    literals,
    no_effect,
    order,
    overlap,
    ownership,
    roles,
    stages,
    texts,
    unchecked_work,
)

_KINDS_WITH_GATES = ("blueprint", "gate", "team")

SPEC_RULES: dict[Callable[[Spec, Catalog], Iterable[Diagnostic]], tuple[str, ...]] = {
    files.saved_twice: KINDS,
    files.named_like_a_command: ("blueprint",),
    files.literal_secrets: KINDS,
    links.unknown_references: KINDS,
    links.circular_references: ("blueprint", "role", "handoff"),
    links.reserved_fields: ("handoff",),
    links.undeclared_required_fields: ("handoff",),
    stages.bad_ids: ("blueprint",),
    stages.contradictions: ("blueprint",),
    stages.listed_items: ("blueprint",),
    ownership.bad_paths: (*_KINDS_WITH_GATES, "role"),
    commands.templates_in_shell: (*_KINDS_WITH_GATES, "tool"),
    commands.templates_in_plain_commands: ("team", "executor", "tool"),
    commands.shell_code_in_lists: (*_KINDS_WITH_GATES, "tool"),
    roles.own_executor: ("role",),
    texts.out_of_context: ("role", "gate", "team"),
    texts.in_tools: ("tool",),
    literals.templates_in_lists: _KINDS_WITH_GATES,
    literals.templates_in_prose: ("team",),
    literals.single_braces: ("blueprint",),
    literals.numbers_as_comments: KINDS,
    unchecked_work.unmeasured_acceptance: ("team",),
    no_effect.in_stages: ("blueprint",),
    no_effect.in_gates: _KINDS_WITH_GATES,
    no_effect.in_final_gates: ("blueprint", "team"),
    no_effect.in_roles: ("role",),
    no_effect.in_handoffs: ("handoff",),
    no_effect.in_teams: ("team",),
    no_effect.in_scenarios: ("scenario",),
}
"""These rules check one spec at a time. Each is called for the specs of the kinds beside it."""

FLOW_RULES: list[Callable[[Flow], Iterable[Diagnostic]]] = [
    order.bad_needs,
    order.bad_back_to,
    texts.in_context,
    inputs.with_values,
    ownership.beyond_role,
    overlap.overlaps,
    roles.critics,
    roles.teams_executor,
    unchecked_work.ungated_writers,
    unchecked_work.late_approvals,
    unchecked_work.unattended_tools,
]
"""These rules check a blueprint together with the team that runs it."""
