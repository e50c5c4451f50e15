"""The rules for expressions and templates: each is type-checked in the scope that it will have."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.flow import Flow
from ...resolve.references import GATE_ROLE_KEYS, roles_of_items
from ...resolve.spec import Spec, SpecValue, conditions, templated
from ...resolve.team import TeamResolver
from ...templates import is_template
from ...typecheck import expression
from ...typecheck.names import TypeProblem, TypeScope
from ...typecheck.scopes import DIFF, BlueprintScopes, facts_of, global_names
from ...typecheck.shapes import ANY
from ...values import strings

_ALL_BUILT_IN_NAMES = global_names(ANY) | {"item": ANY, "handoff": ANY, "diff": DIFF}


class _AnyStage(Collection[str]):
    """The stage ids of all blueprints, which are read only if a text turns out to need them."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def __contains__(self, name: object) -> bool:
        return name in self._catalog.stage_ids

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._catalog.stage_ids))

    def __len__(self) -> int:
        return len(self._catalog.stage_ids)


def in_context(flow: Flow) -> Iterator[Diagnostic]:
    """Checks each stage, and the roles and gates that it uses, with the names that the stage can read."""
    for outline in flow.outlines:
        scopes = BlueprintScopes(outline, flow.resolver)
        if not flow.stages_are_built_in:
            for name in outline.stages:
                yield from _check_stage(name, scopes, flow.resolver)
        acceptance = flow.acceptance if flow.teams_own and outline is flow.outline else []
        yield from _check_gates([*outline.spec["gates"], *acceptance], scopes.of_final_gates(), flow.resolver)


def out_of_context(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    """A role or a gate may be meant for any blueprint, so only a name that none of them has is wrong."""
    scope = TypeScope(given=_ALL_BUILT_IN_NAMES, stages=_AnyStage(catalog))
    for form, part in spec.parts:
        if form == "gate":
            yield from _check_gate(part, scope)
        else:
            yield from _check_templates(scope, *templated(form, part))


def in_tools(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    """A tool's command sees its own arguments and nothing else."""
    for command in spec["commands"]:
        if command["arguments"].has_error:
            continue
        scope = TypeScope(given={argument.key: ANY for argument in command["arguments"]}, stages=())
        yield from _check_templates(scope, *templated("command", command))


def _check_stage(name: str, scopes: BlueprintScopes, resolver: TeamResolver) -> Iterator[Diagnostic]:
    stage = scopes.outline.stages[name]
    if stage["when"]:
        yield from _check_expression(stage["when"], scopes.of_when(name), "boolean")
    if isinstance(stage["for_each"].value, str):
        yield from _check_expression(stage["for_each"], scopes.of_stage(name), "array")
    scope = scopes.of_task(name)
    yield from _check_templates(scope, *templated("stage", stage))
    for role in (stage["role"], stage["plan_first"], *roles_of_items(stage)):
        yield from _check_role(role, scope, resolver)
    if stage["gates"]:
        yield from _check_gates(stage["gates"], scopes.of_gates(name), resolver)


def _check_role(name: SpecValue, scope: TypeScope, resolver: TeamResolver) -> Iterator[Diagnostic]:
    role = resolver.role(name.value) if name else None
    if role and any(map(is_template, (role.prompt, *role.owns))):
        yield from _check_templates(scope, *templated("role", resolver.card(role.name).values()))


def _check_gates(
    listed: Iterable[SpecValue], scope: TypeScope, resolver: TeamResolver
) -> Iterator[Diagnostic]:
    for gate in resolver.catalog.gates(listed):
        yield from _check_gate(gate, scope)
        for role in gate.entries_for(GATE_ROLE_KEYS):
            yield from _check_role(role, scope, resolver)


def _check_gate(gate: SpecValue, scope: TypeScope) -> Iterator[Diagnostic]:
    if gate["when"]:
        yield from _check_expression(gate["when"], scope, "boolean")
        scope = replace(scope, facts=scope.facts | facts_of(gate["when"]))
    for condition in conditions(gate):
        yield from _check_expression(condition, scope, "boolean")
    yield from _check_templates(scope, *templated("gate", gate))


def _check_expression(entry: SpecValue, scope: TypeScope, kind: str) -> Iterator[Diagnostic]:
    _, problems = expression.check(entry.value, scope, entry.key, kind)
    return _to_diagnostics(entry, problems)


def _check_templates(scope: TypeScope, *entries: SpecValue) -> Iterator[Diagnostic]:
    for entry in entries:
        for at, text in strings(entry.value):
            if is_template(text):
                from ...typecheck import template  # Specs without templates never load Jinja.

                _, problems = template.check(text, scope)
                yield from _to_diagnostics(entry.below(at), problems)


def _to_diagnostics(entry: SpecValue, problems: Iterable[TypeProblem]) -> Iterator[Diagnostic]:
    for problem in problems:
        yield entry.spec.document.diagnose(
            entry.at, problem.rule, problem.message, problem.severity, offset=problem.offset
        )
