"""Schemas for yaml-language-server. They are copied into the repository, so a clone needs nothing else."""

import json
from pathlib import Path

from ...compiler import sources
from ...compiler.plan import Json
from ...compiler.schema import spec_format
from .new_files import SCHEMAS, FileResult, create

SETTINGS = Path(".vscode/settings.json")


def copy_schemas(specs: Path) -> list[FileResult]:
    """Each stands alone, with its references inlined."""
    texts = {kind: json.dumps(_for_editors(kind), indent=1) + "\n" for kind in sources.KINDS}
    return [create(specs / SCHEMAS / f"{kind}.json", text) for kind, text in texts.items()]


def _for_editors(kind: str) -> Json:
    """The language server completes nothing from `dependentSchemas`, where the executors' keys are."""
    if kind != "executor":
        return spec_format.schema(kind)
    forms = spec_format.executor_kinds()
    return spec_format.schema(kind) | {
        "properties": {"kind": {"enum": list(forms)}},
        "anyOf": list(forms.values()),
    }


def setting() -> str:
    """The entry that maps each folder to its schema, for files that do not name one."""
    lines = (
        f'    "./specs/{SCHEMAS}/{kind}.json": ["specs/{kind}s/*.yaml", "specs/{kind}s/*.yml"]'
        for kind in sources.KINDS
    )
    return '  "yaml.schemas": {\n' + ",\n".join(lines) + "\n  }"


def create_settings(root: Path) -> FileResult:
    return create(root / SETTINGS, f"{{\n{setting()}\n}}\n")


def is_wired(root: Path) -> bool:
    return f"specs/{SCHEMAS}/".encode() in sources.read(root / SETTINGS).content
