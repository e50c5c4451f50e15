"""Warnings about text that is taken as it is written, where its author seems to mean more."""

import re
from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.spec import Spec
from ...typecheck.scopes import GIVEN
from ...values import strings
from .commands import first_template

_NAME_OR_CHOICE = re.compile(r"[\s-]*((?!(prompt|goal|instructions|ask|title|brief):)\w+: )?[\w.-]+")
"""A line with one word where no prose belongs. What follows it is a comment indeed."""


def templates_in_lists(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    """Lists that sit beside templates, but are taken as they are written."""
    lists = [part[key] for _, part in spec.parts for key in ("retires", "known_failures")]
    lists += [item[key] for it in spec["stages"] for item in it["for_each"] for key in ("owns", "retires")]
    for listed in lists:
        for at, text in strings(listed.value):
            if "{{" in text:
                message = f"this `{listed.key}` takes no templates, so the braces stay; write the value out"
                yield listed.below(at).warning("not-a-template", message, offset=text.index("{{"))


def templates_in_prose(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for text in (spec["goal"], spec["instructions"], *(member["persona"] for member in spec["members"])):
        for offset in first_template(text, GIVEN):
            message = f"`{text.key}` takes no templates, so the braces stay; move this to a `prompt`"
            yield text.warning("not-a-template", message, offset=offset)


def single_braces(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for prompt in (stage["prompt"] for stage in spec["stages"]):
        if found := re.search(r"(?<![{$])\{(task|inputs\.\w+)\}", prompt.value or ""):
            message = f"single braces stay as they are; write {{{{ {found[1]} }}}}"
            yield prompt.warning("not-a-template", message, offset=found.start())


def numbers_as_comments(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    document = spec.document
    for found in re.finditer(r" #\d+", document.text):
        line = document.text[document.text.rfind("\n", 0, found.start()) + 1 : found.start()]
        if found.start() in document.ends_of_bare_text and not _NAME_OR_CHOICE.fullmatch(line):
            message = f"YAML takes all from `{found[0].strip()}` on for a comment; put the text in quotes"
            yield document.diagnose_text(found.start() + 1, "cut-short", message, "warning", end=found.end())
