"""Finds new links and files that would take the place of a folder that git ignores.

The rule `data/` matches only folders, so a link or a file named `data` can be committed. When that commit is
merged, git deletes the user's ignored `data` folder to make room for it, without asking.
"""

import posixpath
import stat
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from ...compiler.globs import parents
from ..git import trees
from ..git.command import nul_joined, split
from ..git.index import kind_of
from ..git.store import Store
from ..git.trees import LINK, Delta
from .disk import folders_of


def links_over_ignored_folders(store: Store, parent: str, deltas: Mapping[str, Delta]) -> set[str]:
    """Returns the new links at paths where the parent commit's rules would ignore a folder."""
    links = {path for path, delta in deltas.items() if delta.new and delta.new.mode == LINK and not delta.old}
    if not links:
        return set()
    tree = trees.files(store.git, parent)
    ignore_files = {f"{folder}/.gitignore" for folder in folders_of(links) | links} | {".gitignore"}
    # Git reads ignore rules from disk, so this builds a tree with only the folders and their rules.
    with tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        root = Path(scratch)
        for path in links:
            (root / path).mkdir(parents=True, exist_ok=True)
        for path in ignore_files & tree.keys():
            if not (root / path).is_dir():
                (root / path).write_bytes(store.git.run("cat-file", "blob", tree[path].id))
        return _ignored_among(store, root, links)


def files_over_ignored_folders(store: Store, user_root: Path, deltas: Mapping[str, Delta]) -> set[str]:
    """Returns the new plain files at paths where the user has an ignored folder.

    The rule alone is not enough here: a script named `build` is ordinary work under the rule `build/`.
    """
    clashing: set[str] = set()
    for path, delta in deltas.items():
        is_new_file = delta.new and delta.new.mode != LINK and not delta.old
        if is_new_file and _is_real_folder(user_root, path):
            clashing.add(path)
    if not clashing:
        return set()
    return _ignored_among(store, user_root, clashing)


def _is_real_folder(root: Path, path: str) -> bool:
    return all(kind_of(root / folder) == stat.S_IFDIR for folder in (path, *parents(path)))


def _ignored_among(store: Store, root: Path, folders: Collection[str]) -> set[str]:
    """Asks about a made-up file in each folder, so that `data/*` counts as well as `data/`."""
    git = store.at(root, store.folder / "unused-index")
    names = nul_joined(f"./{folder}/any-file" for folder in folders)
    ignored = split(git.attempt("check-ignore", "-z", "--no-index", "--stdin", stdin=names).stdout)
    return {posixpath.dirname(path).removeprefix("./") for path in ignored}
