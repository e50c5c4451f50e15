"""Sets up yaml-language-server. The schemas are copied into the repository, so they work in any clone."""

import json
from pathlib import Path

from ...compiler import sources
from ...compiler.plan import Json
from ...compiler.schema import spec_format
from .new_files import SCHEMAS, FileResult, create

SETTINGS = Path(".vscode/settings.json")


def copy_schemas(specs: Path) -> list[FileResult]:
    """Each copy has its references inlined, so that it needs no other file."""
    results: list[FileResult] = []
    for kind in sources.KINDS:
        text = json.dumps(_editor_schema(kind), indent=1) + "\n"
        results.append(create(specs / SCHEMAS / f"{kind}.json", text))
    return results


def _editor_schema(kind: str) -> Json:
    """The language server ignores `dependentSchemas`, so the executors' keys are repeated in `anyOf`."""
    if kind != "executor":
        return spec_format.schema(kind)
    kind_schemas = spec_format.executor_kinds()
    return spec_format.schema(kind) | {
        "properties": {"kind": {"enum": list(kind_schemas)}},
        "anyOf": list(kind_schemas.values()),
    }


def setting() -> str:
    """Returns the VS Code setting that maps each folder to its schema, for files that name none."""
    lines = (
        f'    "./specs/{SCHEMAS}/{kind}.json": ["specs/{kind}s/*.yaml", "specs/{kind}s/*.yml"]'
        for kind in sources.KINDS
    )
    return '  "yaml.schemas": {\n' + ",\n".join(lines) + "\n  }"


def create_settings(root: Path) -> FileResult:
    return create(root / SETTINGS, f"{{\n{setting()}\n}}\n")


def is_configured(root: Path) -> bool:
    return f"specs/{SCHEMAS}/".encode() in sources.read(root / SETTINGS).content
