"""Rules about a stage on its own."""

from collections.abc import Iterator

from ... import worklist
from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.spec import Spec
from ...typecheck.scopes import GIVEN


def ids(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    seen: set[str] = set()
    for name in (stage["id"] for stage in spec["stages"] if stage["id"]):
        if name.value in seen:
            yield name.error(
                "duplicate-stage", f"there is already a stage `{name.value}`; give each its own id"
            )
        elif name.value in (*GIVEN, "self"):
            message = f"`{name.value}` means something else in expressions and templates; choose another id"
            yield name.warning("reserved-name", message)
        seen.add(name.value)


def contradictions(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for stage in spec["stages"]:
        if stage["once"].value and stage["retries"].value:
            yield stage["retries"].error(
                "contradiction", "a `once` stage is never repeated; remove `retries`"
            )
        if stage["checkout"].value is False and stage["owns"].value:
            message = "with `checkout: false` there are no files to own; remove one of the two"
            yield stage["owns"].error("contradiction", message, on_key=True)


def listed_items(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    for stage in spec["stages"]:
        if (items := stage["for_each"]) and not isinstance(items.value, str):
            for problem in worklist.problems(items.value, roles=catalog.names("role"), most=None):
                if stage["role"] or problem.at[2:] != ("role",):
                    yield items.below(problem.at[1:]).error(problem.rule, problem.message)
