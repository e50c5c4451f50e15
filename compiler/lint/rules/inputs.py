"""The rule that `with` gives a used blueprint the inputs that it takes."""

from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...resolve.flow import Flow
from ...resolve.spec import SpecValue
from ...templates import is_template
from ...text.suggestions import closest, did_you_mean
from ...typecheck.names import TypeScope
from ...typecheck.scopes import BlueprintScopes
from ...typecheck.shapes import of_schema
from ...values import describe_kind, strings


def with_values(flow: Flow) -> Iterator[Diagnostic]:
    for outline in flow.outlines:
        if not outline.used:
            continue
        scopes = BlueprintScopes(outline, flow.resolver)
        for name, inner in outline.used.items():
            stage, declared = outline.stages[name], inner.spec["inputs"]
            if declared.has_error or stage["with"].has_error:
                continue
            yield from _check_names(stage, declared)
            for value in stage["with"]:
                if schema := declared[value.key]:
                    yield from _check_value(value, schema, scopes.of_stage(name))


def _check_names(stage: SpecValue, declared: SpecValue) -> Iterator[Diagnostic]:
    names = [schema.key for schema in declared]
    blueprint = stage["uses"].value
    given: set[str | None] = set()
    for value in stage["with"]:
        if value.key in names:
            given.add(value.key)
            continue
        given.add(closest(value.key, names))  # A misspelt input is not also reported as missing.
        message = f"`{blueprint}` has no input `{value.key}`{did_you_mean(value.key, names)}"
        yield value.error("unknown-input", message, on_key=True)
    for schema in declared:
        if schema.key not in given and "default" not in schema.value:
            message = f"`{blueprint}` needs the input `{schema.key}`; give it in `with`"
            yield stage["uses"].error("missing-input", message)


def _check_value(value: SpecValue, schema: SpecValue, scope: TypeScope) -> Iterator[Diagnostic]:
    from ...schema.validation import validator, violations

    templated = {at for at, text in strings(value.value) if is_template(text)}
    if () in templated:  # The whole value is a template, so only its type is known.
        from ...typecheck import template

        shape, _ = template.check(value.value, scope)
        wanted = of_schema(schema.value).kinds
        if wanted and not shape.may_be(*wanted):
            words = " or ".join(map(describe_kind, sorted(wanted)))
            yield value.error("wrong-type", f"the input `{value.key}` needs {words}, and {shape.described()}")
        return
    for violation in violations(validator(schema.value), value.value, f"the input `{value.key}`"):
        if violation.at not in templated:
            yield value.below(violation.at).error(violation.rule, violation.message, on_key=violation.on_key)
