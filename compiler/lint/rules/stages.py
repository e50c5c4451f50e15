"""Rules about a stage on its own."""

from collections.abc import Iterator

from ... import worklist
from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.spec import Spec
from ...typecheck.scopes import BUILT_IN_NAMES


def bad_ids(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    seen: set[str] = set()
    for stage in spec["stages"]:
        name = stage["id"]
        if not name:
            continue
        if name.value in seen:
            message = f"there is already a stage `{name.value}`; give each its own id"
            yield name.error("duplicate-stage", message)
        elif name.value in (*BUILT_IN_NAMES, "self"):
            message = f"`{name.value}` means something else in expressions and templates; choose another id"
            yield name.warning("reserved-name", message)
        seen.add(name.value)


def contradictions(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for stage in spec["stages"]:
        if stage["once"].value and stage["retries"].value:
            message = "a `once` stage is never repeated; remove `retries`"
            yield stage["retries"].error("contradiction", message)
        if stage["checkout"].value is False and stage["owns"].value:
            message = "with `checkout: false` there are no files to own; remove one of the two"
            yield stage["owns"].error("contradiction", message, on_key=True)


def listed_items(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    for stage in spec["stages"]:
        items = stage["for_each"]
        if not items or isinstance(items.value, str):
            continue
        for problem in worklist.problems(items.value, roles=catalog.names("role"), most=None):
            at = problem.at[1:]  # A worklist's paths start with `tasks`.
            # In a `run` stage, an item's `role` is only data.
            if stage["role"] or at[1:] != ("role",):
                yield items.below(at).error(problem.rule, problem.message)
