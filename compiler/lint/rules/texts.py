"""The rules for expressions and templates: each is checked among the names that it will see."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.flow import Flow
from ...resolve.references import roles_of_items
from ...resolve.spec import Spec, SpecValue, conditions, templated
from ...resolve.team import TeamResolver
from ...templates import is_template
from ...typecheck import expression
from ...typecheck.names import TypeProblem, TypeScope
from ...typecheck.scopes import DIFF, BlueprintScopes, everywhere, facts_of
from ...typecheck.shapes import ANY
from ...values import strings

_ANYWHERE = everywhere(ANY) | {"item": ANY, "handoff": ANY, "diff": DIFF}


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
    for outline in flow.outlines:
        scopes = BlueprintScopes(outline, flow.resolver)
        for name in outline.stages:
            yield from _stage(name, scopes, flow.resolver)
        acceptance = flow.acceptance if flow.teams_own and outline is flow.outline else []
        yield from _gates([*outline.spec["gates"], *acceptance], scopes.at_end(), flow.resolver)


def out_of_context(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    """A role or a gate may be meant for any blueprint, so only a name that none of them has is wrong."""
    scope = TypeScope(given=_ANYWHERE, stages=_AnyStage(catalog))
    for form, part in spec.parts:
        yield from _gate(part, scope) if form == "gate" else _templates(scope, *templated(form, part))


def of_tools(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    """A tool's command sees its own arguments and nothing else."""
    for command in (command for command in spec["commands"] if not command["arguments"].has_error):
        scope = TypeScope(given={argument.key: ANY for argument in command["arguments"]}, stages=())
        yield from _templates(scope, *templated("command", command))


def _stage(name: str, scopes: BlueprintScopes, resolver: TeamResolver) -> Iterator[Diagnostic]:
    stage = scopes.outline.stages[name]
    if stage["when"]:
        yield from _expression(stage["when"], scopes.before(name), "boolean")
    if isinstance(stage["for_each"].value, str):
        yield from _expression(stage["for_each"], scopes.of_stage(name), "array")
    scope = scopes.of_task(name)
    yield from _templates(scope, *templated("stage", stage))
    for role in (stage["role"], stage["plan_first"], *roles_of_items(stage)):
        yield from _role(role, scope, resolver)
    if stage["gates"]:
        yield from _gates(stage["gates"], scopes.of_gates(name), resolver)


def _role(name: SpecValue, scope: TypeScope, resolver: TeamResolver) -> Iterator[Diagnostic]:
    if name and (role := resolver.role(name.value)) and any(map(is_template, (role.prompt, *role.owns))):
        yield from _templates(scope, *templated("role", resolver.card(role.name).values()))


def _gates(listed: Iterable[SpecValue], scope: TypeScope, resolver: TeamResolver) -> Iterator[Diagnostic]:
    for gate in resolver.catalog.gates(listed):
        yield from _gate(gate, scope)
        yield from _role(gate["critic"], scope, resolver)


def _gate(gate: SpecValue, scope: TypeScope) -> Iterator[Diagnostic]:
    if gate["when"]:
        yield from _expression(gate["when"], scope, "boolean")
        scope = replace(scope, facts=scope.facts | facts_of(gate["when"]))
    for condition in conditions(gate):
        yield from _expression(condition, scope, "boolean")
    yield from _templates(scope, *templated("gate", gate))


def _expression(entry: SpecValue, scope: TypeScope, kind: str) -> Iterator[Diagnostic]:
    return _located(entry, expression.check(entry.value, scope, entry.key, kind)[1])


def _templates(scope: TypeScope, *entries: SpecValue) -> Iterator[Diagnostic]:
    for entry in entries:
        for at, text in strings(entry.value):
            if is_template(text):
                from ...typecheck import template

                yield from _located(entry.below(at), template.check(text, scope)[1])


def _located(entry: SpecValue, mistakes: Iterable[TypeProblem]) -> Iterator[Diagnostic]:
    for each in mistakes:
        yield entry.spec.document.diagnose(
            entry.at, each.rule, each.message, each.severity, offset=each.offset
        )
