"""Which specs the files on a command line stand for."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from ..sources import KINDS, SpecDirectory, is_yaml


def select(folder: Path, directory: SpecDirectory, files: Sequence[Path]) -> list[tuple[str, str]]:
    """Kinds and names. A folder stands for the specs in it, and a spec that is deleted still counts."""
    known = [(kind, source) for kind in KINDS for source in directory.files[kind]] + list(directory.strays)
    places = {_placed(Path(source.path)): (kind, source.name) for kind, source in known}
    chosen: set[tuple[str, str]] = set()
    for file in files:
        if file.is_dir():
            inside = file.resolve()
            chosen |= {spec for path, spec in places.items() if path.is_relative_to(inside)}
        else:
            chosen.add(places.get(_placed(file)) or _deleted(folder, file))
    return sorted(chosen)


def _placed(file: Path) -> Path:
    """A spec may be a link: where it stands gives its kind and name, not where it leads."""
    return file.parent.resolve() / file.name


def _deleted(folder: Path, file: Path) -> tuple[str, str]:
    for kind in KINDS:
        if is_yaml(file.name) and file.parent.resolve() == (folder / f"{kind}s").resolve():
            return kind, file.stem
    raise UserError(
        f"{file} is not a spec." if file.exists() else f"There is no file {file}.",
        f"A spec is {folder}/KIND/NAME.yaml, where KIND is one of {', '.join(f'{kind}s' for kind in KINDS)}. "
        "Name another folder with --specs.",
    )
