"""Rules about a spec's file: where it is, what it is called, and what must not be in it."""

from collections.abc import Iterator
from pathlib import Path

from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.spec import Spec
from ...schema import spec_format
from ...sources import Source
from ...values import children
from ...yaml.document import Document

# The compiler cannot import the command line, so a test keeps this list equal to its commands.
COMMANDS = {
    *("run", "team", "lint", "init", "list", "show", "import", "test", "demo", "doctor", "status", "hud"),
    *("history", "logs", "report", "diff", "ui", "approve", "reject", "pause", "cancel", "say", "resume"),
    *("apply", "clean", "completion", "quality-gate", "skill-candidates", "hook", "worker"),
}


def saved_twice(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    for duplicate in catalog.duplicates(spec):
        file = Path(duplicate.path).name
        message = f"{file} is also the {spec.kind} `{spec.name}`; keep only one of the two files"
        yield spec.root.error("duplicate-spec", message)


def named_like_a_command(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    if spec.name in COMMANDS:
        message = f"`orchestrate {spec.name}` is a command, so it will not run this blueprint; rename it"
        yield spec.root.warning("command-name", message)


def literal_secrets(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    message = (
        "this looks like a secret; revoke it, keep it in a variable, and name that in `workspace.pass_env`"
    )
    for start, end in spec.document.secrets:
        yield spec.document.diagnose_text(start, "literal-secret", message, end=end)


def misspelt_folder(kind: str, source: Source) -> Iterator[Diagnostic]:
    """Warns only if the file has a key of that kind, since other tools also keep folders under specs/."""
    document = Document(source)
    keys = {"kind", *spec_format.schema(kind).get("properties", ())} - {"description", "version", "name"}
    if any(key in keys for key, _ in children(document.data)):
        message = f"nothing reads the folder `{Path(source.path).parent.name}`; did you mean `{kind}s`?"
        yield document.diagnose((), "misspelt-folder", message, "warning")
