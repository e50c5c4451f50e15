"""Warnings about text that is taken as it is written, where its author seems to mean more."""

import re
from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.spec import Spec, SpecValue
from ...typecheck.scopes import BUILT_IN_NAMES
from ...values import strings
from .commands import find_template

_NAME_OR_CHOICE = re.compile(r"[\s-]*((?!(prompt|goal|instructions|ask|title|brief):)\w+: )?[\w.-]+")
"""Matches a line whose value is one word and no prose, so that a ` #12` after it really is a comment."""


def templates_in_lists(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    """These lists stand beside keys that take templates, but take none themselves."""
    lists: list[SpecValue] = []
    for _form, part in spec.parts:
        lists += [part["retires"], part["known_failures"]]
    for stage in spec["stages"]:
        for item in stage["for_each"]:
            lists += [item["owns"], item["retires"]]
    for listed in lists:
        for at, text in strings(listed.value):
            if "{{" in text:
                message = f"this `{listed.key}` takes no templates, so the braces stay; write the value out"
                yield listed.below(at).warning("not-a-template", message, offset=text.index("{{"))


def templates_in_prose(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    personas = [member["persona"] for member in spec["members"]]
    for text in (spec["goal"], spec["instructions"], *personas):
        offset = find_template(text, BUILT_IN_NAMES)
        if offset is not None:
            message = f"`{text.key}` takes no templates, so the braces stay; move this to a `prompt`"
            yield text.warning("not-a-template", message, offset=offset)


def single_braces(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for stage in spec["stages"]:
        prompt = stage["prompt"]
        if found := re.search(r"(?<![{$])\{(task|inputs\.\w+)\}", prompt.value or ""):
            message = f"single braces stay as they are; write {{{{ {found[1]} }}}}"
            yield prompt.warning("not-a-template", message, offset=found.start())


def numbers_as_comments(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    """In `prompt: Fix issue #12`, YAML drops `#12` as a comment."""
    document = spec.document
    for found in re.finditer(r" #\d+", document.text):
        line_start = document.text.rfind("\n", 0, found.start()) + 1
        line = document.text[line_start : found.start()]
        if found.start() in document.ends_of_bare_text and not _NAME_OR_CHOICE.fullmatch(line):
            message = f"YAML takes all from `{found[0].strip()}` on for a comment; put the text in quotes"
            yield document.diagnose_text(found.start() + 1, "cut-short", message, "warning", end=found.end())
