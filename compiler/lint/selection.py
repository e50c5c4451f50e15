"""Maps the paths that `orchestrate lint` is given to specs. It imports no rule, for start-up time."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from ..sources import KINDS, Source, SpecDirectory, is_yaml


def select(folder: Path, directory: SpecDirectory, files: Sequence[Path]) -> list[tuple[str, str]]:
    """Returns kinds and names. A folder stands for the specs in it, and a deleted spec still counts."""
    known: list[tuple[str, Source]] = []
    for kind in KINDS:
        known += [(kind, source) for source in directory.files[kind]]
    known += directory.strays
    places = {_resolve_parent(Path(source.path)): (kind, source.name) for kind, source in known}
    chosen: set[tuple[str, str]] = set()
    for file in files:
        if file.is_dir():
            inside = file.resolve()
            chosen |= {spec for path, spec in places.items() if path.is_relative_to(inside)}
        else:
            chosen.add(places.get(_resolve_parent(file)) or _deleted_spec(folder, file))
    return sorted(chosen)


def _resolve_parent(file: Path) -> Path:
    """A spec may be a link. Its own location, not its target, decides its kind and name."""
    return file.parent.resolve() / file.name


def _deleted_spec(folder: Path, file: Path) -> tuple[str, str]:
    for kind in KINDS:
        if is_yaml(file.name) and file.parent.resolve() == (folder / f"{kind}s").resolve():
            return kind, file.stem
    raise UserError(
        f"{file} is not a spec." if file.exists() else f"There is no file {file}.",
        f"A spec is {folder}/KIND/NAME.yaml, where KIND is one of {', '.join(f'{kind}s' for kind in KINDS)}. "
        "Name another folder with --specs.",
    )
