"""Warnings about a key that does nothing where it stands."""

from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.spec import Spec, SpecValue
from ...resolve.team import TeamResolver


def in_stages(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for stage in spec["stages"]:
        if stage["once"].value and stage["back_to"]:
            yield _no_effect(stage["back_to"], "no cycle repeats a `once` stage, so its failure ends the run")


def in_gates(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    gates = [part for form, part in spec.parts if form == "gate"]
    for gate in gates:
        if gate["run"] and gate["known_failures"].value and not (gate["junit"] or gate["junit"].has_error):
            yield _no_effect(gate["known_failures"], "nothing tells this command's tests apart; add `junit`")
        if gate["find"] and gate["junit"] and not catalog.command_for_find(gate):
            yield _no_effect(
                gate["junit"], "a command that is found reports in its own way; name it with `run`"
            )


def in_final_gates(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for gate in (*spec["gates"], *spec["acceptance"]):
        if gate["must_fail_before"].value:
            yield _no_effect(
                gate["must_fail_before"], "it looks at one task's change; put the gate on a stage"
            )


def in_roles(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    is_plain_worker = spec["function"].value == "worker" and not spec.root.entries_for(("access", "extends"))
    if is_plain_worker or not spec["owns"].value:
        return
    role = TeamResolver(catalog).role(spec.name)
    if role and role.access == "read":
        yield _no_effect(spec["owns"], "it limits what a role changes, and this one only reads")


def in_handoffs(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for entry in spec.root.entries_for(("additionalProperties", "unevaluatedProperties")):
        if entry.value is not False:
            yield _no_effect(
                entry, "fields that are not declared are dropped; declare them by name or pattern"
            )


def in_teams(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    if spec["notify"].value == "true":
        yield _no_effect(spec["notify"], "it is the command that gets each event, not a switch")
    names = spec["workspace"]["pass_env"]
    if any(name.value.startswith("$") or "=" in name.value for name in names):
        yield _no_effect(names, "it takes the bare names of variables, with no `$` and no value")
    for paths in spec["workspace"].entries_for(("readable", "writable")):
        if any(path.value.startswith("$") or "*" in path.value for path in paths):
            yield _no_effect(paths, "it takes plain paths, such as ~/data, with no variable and no `*`")


def in_scenarios(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for limit in spec["limits"].entries_for(("max_tokens", "max_cost_usd", "approval_timeout")):
        yield _no_effect(limit, "a scenario spends nothing and waits for nobody")


def _no_effect(entry: SpecValue, reason: str) -> Diagnostic:
    return entry.warning("no-effect", f"`{entry.key}` has no effect here: {reason}", on_key=True)
