"""Reads what a user gives a run besides specs: inputs, limits, a worklist and a task file."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import convert
from msgspec.structs import asdict

from .. import sources
from ..diagnostics import BrokenSpecs, Violation, raise_on_errors
from ..errors import UserError
from ..plan import Json, Limits, Plan
from ..schema import spec_format
from ..schema.refs import resolve_ref
from ..text.suggestions import closest, did_you_mean
from ..values import as_list, children, kind_of

_OTHER_WORDS_FOR_NEEDS = re.compile(r"(?i)depends?.?on|depends|dependencies|deps|after|requires|blocked.?by")
# Group 1 is an escaped backslash, which starts no escape. Group 2 is a surrogate pair.
_SURROGATES = rb"(\\\\)|(\\u[dD][89abAB]..\\u[dD][c-fC-F]..)"


def read_inputs(plan: Plan, pairs: Sequence[str]) -> Json:
    """Returns the blueprint's inputs, from `--input NAME=VALUE` and their defaults."""
    given = _parse_pairs("input", pairs, plan.inputs)
    defaults = {name: schema["default"] for name, schema in plan.inputs.items() if "default" in schema}
    values = defaults | given
    missing = [name for name in plan.inputs if name not in values]
    if missing:
        noun = "inputs" if len(missing) > 1 else "input"
        described = ", ".join(_describe_input(name, plan.inputs[name]) for name in missing)
        options = " ".join(f"--input {name}=VALUE" for name in missing)
        raise UserError(f"The blueprint `{plan.blueprint}` needs the {noun} {described}.", f"Add {options}.")
    return {name: values[name] for name in plan.inputs}


def _describe_input(name: str, schema: Json) -> str:
    if description := schema.get("description"):
        return f"`{name}` ({description.strip().rstrip('.')})"
    return f"`{name}`"


def read_limits(limits: Limits, pairs: Sequence[str]) -> Limits:
    """Returns the limits, overridden by each `--limit NAME=VALUE`."""
    if not pairs:
        return limits
    form = spec_format.schema("team")["properties"]["limits"]
    given = spec_format.interpreted(_parse_pairs("limit", pairs, form["properties"]), form, lambda _: None)
    return convert(asdict(limits) | given, Limits)


def _parse_pairs(option: str, pairs: Sequence[str], schemas: dict[str, Json]) -> Json:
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
        values[name] = _parse_value(option, name, text, schemas[name])
    return values


def _parse_value(option: str, name: str, text: str, schema: Json) -> Any:
    """Reads the text as a string or as YAML, whichever fits. A schema that takes strings prefers a string."""
    from ..schema.validation import validator, violations
    from ..yaml.document import Document

    document = Document(sources.Source(name, text.encode(errors="surrogateescape")))
    as_yaml: list[Any] = [None] if text == "null" else []
    if document.root and not document.errors:
        as_yaml = [document.data]
    takes_text = "string" in as_list(schema.get("type", "string"))
    readings = [text, *as_yaml] if takes_text else [*as_yaml, text]
    checker = validator(schema)
    for reading in readings:
        if checker.is_valid(reading):
            return reading
    example = f", as in --{option} '{name}=[a, b]'" if schema.get("type") == "array" else ""
    details = "; ".join(violation.message for violation in violations(checker, readings[0], f"`{name}`"))
    raise UserError(f"--{option} {name} does not fit: {details}", f"Give a value that fits{example}.")


def read_worklist(path: Path, schema: Json, *, roles: Collection[str]) -> Json:
    """Reads a file with `tasks`, and returns it as the handoff that a planner would have given."""
    from ..schema.answers import known_fields
    from ..schema.validation import validator, violations
    from ..worklist import problems
    from ..yaml.document import Document

    document = Document(_join_surrogates(_read_file(path)))
    raise_on_errors(document.errors)
    handoff = document.data
    if kind_of(handoff) != "object" or "tasks" not in handoff:
        message = "a worklist has its tasks under the key `tasks`"
        raise BrokenSpecs([document.diagnose((), "missing-key", message)])
    handoff = known_fields({"status": "done", "summary": f"The tasks of {path.name}."} | handoff, schema)
    found = violations(validator(schema), handoff, "the worklist")
    tasks: Any = handoff.get("tasks")
    if kind_of(tasks) == "array":
        found += _misspelt_keys(tasks, schema)
        reported = {violation.at for violation in found}
        found += [
            problem for problem in problems(tasks, roles=roles, most=None) if problem.at not in reported
        ]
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


def _join_surrogates(source: sources.Source) -> sources.Source:
    """JSON writes an emoji as two escapes, which libyaml rejects, so this writes the character itself."""
    if not source.content.lstrip().startswith(b"{"):
        return source

    def decode(match: re.Match[bytes]) -> bytes:
        return match[1] or json.loads(b'"%s"' % match[2]).encode()

    content = re.sub(_SURROGATES, decode, source.content)
    return sources.Source(source.path, content)


def read_text(path: Path) -> str:
    """Returns the text of `--task-file`, in any Unicode encoding."""
    try:
        text = sources.decode(_read_file(path).content)
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        raise UserError(f"{path} is not text in UTF-8 or UTF-16.", "Save it as plain text in UTF-8.")
    return text


def _read_file(path: Path) -> sources.Source:
    source = sources.read(path)
    if source.error:
        raise UserError(f"Cannot read {path}: {source.error}.", "Check the path.")
    if len(source.content) > sources.MAX_BYTES:
        raise UserError(f"{path} is over {sources.MAX_BYTES >> 20} MB.", "Shorten it, or split the work up.")
    return source
