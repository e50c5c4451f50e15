"""What a user gives a run besides specs: inputs, limits, a worklist, a task."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import convert
from msgspec.structs import asdict

from . import sources
from .diagnostics import BrokenSpecs, Violation, raise_on_errors
from .errors import UserError
from .plan import Json, Limits, Plan
from .schema import spec_format
from .schema.refs import resolve_ref
from .suggestions import closest, did_you_mean
from .values import as_list, children, kind_of

_OTHER_WORDS_FOR_NEEDS = re.compile(r"(?i)depends?.?on|depends|dependencies|deps|after|requires|blocked.?by")
_SURROGATES = rb"(\\\\)|(\\u[dD][89abAB]..\\u[dD][c-fC-F]..)"


def read_inputs(plan: Plan, pairs: Sequence[str]) -> Json:
    """The blueprint's inputs, from `--input NAME=VALUE` and their defaults."""
    given = _typed("input", pairs, plan.inputs)
    values = {name: schema["default"] for name, schema in plan.inputs.items() if "default" in schema} | given
    if missing := [name for name in plan.inputs if name not in values]:
        about = [f"`{name}`" + _aside(plan.inputs[name].get("description")) for name in missing]
        raise UserError(
            f"The blueprint `{plan.blueprint}` needs the input{'s' * (len(missing) > 1)} {', '.join(about)}.",
            f"Add {' '.join(f'--input {name}=VALUE' for name in missing)}.",
        )
    return {name: values[name] for name in plan.inputs}


def _aside(text: str | None) -> str:
    return f" ({text.strip().rstrip('.')})" if text else ""


def read_limits(limits: Limits, pairs: Sequence[str]) -> Limits:
    """The limits, with `--limit NAME=VALUE` laid over them."""
    if not pairs:
        return limits
    form = spec_format.schema("team")["properties"]["limits"]
    given = spec_format.interpreted(_typed("limit", pairs, form["properties"]), form, lambda _: None)
    return convert(asdict(limits) | given, Limits)


def _typed(option: str, pairs: Sequence[str], schemas: dict[str, Json]) -> Json:
    values: Json = {}
    for pair in pairs:
        name, sign, text = pair.partition("=")
        if not sign:
            raise UserError(f"--{option} {pair} has no value.", f"Write --{option} NAME=VALUE.")
        if name not in schemas:
            raise UserError(
                f"There is no {option} `{name}`{did_you_mean(name, schemas)}",
                f"Mend or drop --{option} {name}.",
            )
        values[name] = _value(option, name, text, schemas[name])
    return values


def _value(option: str, name: str, text: str, schema: Json) -> Any:
    """The text itself where the schema asks for text, and else what it means as YAML."""
    from .schema.validation import validator, violations
    from .yaml.document import Document

    document = Document(sources.Source(name, text.encode(errors="surrogateescape")))
    as_yaml: list[Any] = [None] if text == "null" else []
    if document.root and not document.faults:
        as_yaml = [document.data]
    takes_text = "string" in as_list(schema.get("type", "string"))
    readings = [text, *as_yaml] if takes_text else [*as_yaml, text]
    faults = [violations(validator(schema), reading, f"`{name}`") for reading in readings]
    if [] in faults:
        return readings[faults.index([])]
    example = f", as in --{option} '{name}=[a, b]'" if schema.get("type") == "array" else ""
    said = "; ".join(fault.message for fault in faults[0])
    raise UserError(f"--{option} {name} does not fit: {said}", f"Give a value that fits{example}.")


def read_worklist(path: Path, schema: Json, *, roles: Collection[str]) -> Json:
    """A file with `tasks`, as the handoff that a planner would have given."""
    from .schema.answers import known_fields
    from .schema.validation import validator, violations
    from .worklist import problems
    from .yaml.document import Document

    document = Document(_with_whole_characters(_source(path)))
    raise_on_errors(document.faults)
    handoff = document.data
    if kind_of(handoff) != "object" or "tasks" not in handoff:
        raise BrokenSpecs(
            [document.diagnose((), "missing-key", "a worklist has its tasks under the key `tasks`")]
        )
    handoff = known_fields({"status": "done", "summary": f"The tasks of {path.name}."} | handoff, schema)
    found = violations(validator(schema), handoff, "the worklist")
    if kind_of(tasks := handoff.get("tasks")) == "array":
        found += _misspelt_keys(tasks or [], schema)
        spoilt = {fault.at for fault in found}
        found += [it for it in problems(tasks or [], roles=roles, most=None) if it.at not in spoilt]
    if not tasks and not found:
        found.append(Violation(("tasks",), "`tasks` is empty; list at least one"))
    raise_on_errors(map(document.locate, found))
    return handoff


def _misspelt_keys(tasks: list[Any], schema: Json) -> Iterator[Violation]:
    """A task may have keys of its own, but a misspelt `needs` would silently lose the order of the tasks."""
    known = resolve_ref(schema, "#/properties/tasks/items/properties") or ()
    for position, task in enumerate(tasks):
        keys = [key for key, _ in children(task) if isinstance(key, str)]
        for key in keys:
            if key in known:
                continue
            meant = "needs" if _OTHER_WORDS_FOR_NEEDS.fullmatch(key) else closest(key, known)
            if meant in ("needs", "role", "retires") and meant in known and meant not in keys:
                message = f"a task has no key `{key}`; did you mean `{meant}`?"
                yield Violation(("tasks", position, key), message, on_key=True)


def _with_whole_characters(source: sources.Source) -> sources.Source:
    """JSON writes an emoji as two escapes, which libyaml refuses."""
    if not source.content.lstrip().startswith(b"{"):
        return source
    whole = re.sub(_SURROGATES, lambda it: it[1] or json.loads(b'"%s"' % it[2]).encode(), source.content)
    return sources.Source(source.path, whole)


def read_text(path: Path) -> str:
    """The text of `--task-file`, however it was saved."""
    try:
        text = sources.decode(_source(path).content)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{path} is not text in UTF-8 or UTF-16.", "Save it as plain text in UTF-8.")
    return text


def _source(path: Path) -> sources.Source:
    source = sources.read(path)
    if source.error:
        raise UserError(f"Cannot read {path}: {source.error}.", "Check the path.")
    if len(source.content) > sources.MAX_BYTES:
        raise UserError(f"{path} is over {sources.MAX_BYTES >> 20} MB.", "Shorten it, or split the work up.")
    return source
