"""The rule that `with` gives a used blueprint the inputs that it takes."""

from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...resolve.flow import Flow
from ...resolve.spec import SpecValue
from ...suggestions import closest, did_you_mean
from ...templates import is_template
from ...typecheck.names import TypeScope
from ...typecheck.scopes import BlueprintScopes
from ...typecheck.shapes import of_schema
from ...values import describe_kind, strings


def given(flow: Flow) -> Iterator[Diagnostic]:
    for outline in (outline for outline in flow.outlines if outline.used):
        scopes = BlueprintScopes(outline, flow.resolver)
        for name, inner in outline.used.items():
            stage, declared = outline.stages[name], inner.spec["inputs"]
            if not declared.has_error and not stage["with"].has_error:
                yield from _names(stage, declared)
                for value in (value for value in stage["with"] if declared[value.key]):
                    yield from _value(value, declared[value.key], scopes.of_stage(name))


def _names(stage: SpecValue, declared: SpecValue) -> Iterator[Diagnostic]:
    names, blueprint = [each.key for each in declared], stage["uses"].value
    meant: set[str | None] = set()
    for value in stage["with"]:
        meant.add(value.key if value.key in names else closest(value.key, names))
        if value.key not in names:
            message = f"`{blueprint}` has no input `{value.key}`{did_you_mean(value.key, names)}"
            yield value.error("unknown-input", message, on_key=True)
    for each in (each for each in declared if each.key not in meant and "default" not in each.value):
        yield stage["uses"].error(
            "missing-input", f"`{blueprint}` needs the input `{each.key}`; give it in `with`"
        )


def _value(value: SpecValue, schema: SpecValue, scope: TypeScope) -> Iterator[Diagnostic]:
    from ...schema.validation import validator, violations

    templated = {at for at, text in strings(value.value) if is_template(text)}
    if () in templated:
        from ...typecheck import template

        shape, wanted = template.check(value.value, scope)[0], of_schema(schema.value).kinds
        if wanted and not shape.may_be(*wanted):
            words = " or ".join(map(describe_kind, sorted(wanted)))
            yield value.error("wrong-type", f"the input `{value.key}` needs {words}, and {shape.described()}")
        return
    for fault in violations(validator(schema.value), value.value, f"the input `{value.key}`"):
        if fault.at not in templated:
            yield value.below(fault.at).error(fault.rule, fault.message, on_key=fault.on_key)
