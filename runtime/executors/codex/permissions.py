"""Translates our sandbox rules to a permission profile for Codex's own sandbox."""

import shutil
import sys
from pathlib import Path

from ....compiler.plan import Json
from ...context.job_context import JobContext
from ...sandbox.access import Rules, access_to, existing, hidden_entry_by_entry
from ...sandbox.installs import of_program
from ...sandbox.rules import rules_for
from .settings import codex_home, user_settings

_PROTECTED_NAMES = (".git", ".agents", ".codex", ".aws")
"""Codex keeps these read-only in every writable folder, unless the profile names them."""
_MAX_HIDDEN_IN_STATE = 100
"""Each hidden path slows the start of every command, and lengthens Codex's prompt."""


def permission_profile(context: JobContext) -> Json:
    roots = [Path(root) for root in _users_sandbox().get("writable_roots", ())]
    rules = rules_for(context, existing("write", *roots))
    if context.workspace.sandbox:
        rules = _expressible(rules | _own_folders(), context)
    else:
        rules = existing("write", *writable_folders(context), *roots)
    paths = {":root": "read"}
    for path, access in rules.items():
        paths[str(path)] = "deny" if access == "none" else access
    for path in _needless_mount_points(rules, context):
        paths[str(path)] = "write"
    return {"filesystem": paths, "network": {"enabled": has_network()}}


def has_network() -> bool:
    """The network is open, as it is for a gate, unless the user has closed it.

    Codex cannot close the network without also breaking loopback servers and `asyncio.to_thread`.
    """
    return _users_sandbox().get("network_access", True)


def writable_folders(context: JobContext) -> list[Path]:
    """Returns the folders that can be opened whole: they hold neither the user's files nor the journal."""
    protected = (context.user_root.resolve(), context.home.resolve())
    folders: list[Path] = []
    for path, access in rules_for(context).items():
        if access == "write" and path.is_dir() and not any(inner.is_relative_to(path) for inner in protected):
            folders.append(path)
    return folders


def _users_sandbox() -> Json:
    return user_settings().get("sandbox_workspace_write", {})


def _own_folders() -> Rules:
    """Codex runs its own helpers in the sandbox."""
    (codex_home() / "tmp").mkdir(parents=True, exist_ok=True)
    program = of_program(Path(shutil.which("codex") or "codex"))
    return existing("read", codex_home() / "tmp", codex_home() / "packages", *program)


def _expressible(rules: Rules, context: JobContext) -> Rules:
    """Inside a hidden folder, Codex can open a path for writing, but not for reading alone.

    So a folder on the way to a readable path is hidden entry by entry. The job's own folders need none.
    """
    own = existing("write", context.folder, context.temp, context.cache or context.temp)
    others: Rules = {path: access for path, access in rules.items() if path not in own}
    # On macOS a hidden folder cannot even be passed through by `realpath`, so they need a way there too.
    result = hidden_entry_by_entry(rules if sys.platform == "darwin" else others)
    state = context.home.resolve()
    by_folder: dict[Path, list[Path]] = {}
    for path, access in result.items():
        if access == "none" and path.is_relative_to(state):
            by_folder.setdefault(path.parent, []).append(path)
    for entries in by_folder.values():
        for path in sorted(entries)[:-_MAX_HIDDEN_IN_STATE]:  # The folders of runs sort by age.
            del result[path]
    return result | own


def _needless_mount_points(rules: Rules, context: JobContext) -> list[Path]:
    """Returns the protected names that do not exist in a writable folder other than the checkout.

    Codex would create each as a mount point for every command, and then remove it. In a folder that jobs or
    runs share, that removes the mount point of another's command, which then fails to start.
    """
    paths: list[Path] = []
    for folder, access in rules.items():
        if access == "write" and folder.is_dir() and folder != context.folder.resolve():
            paths.extend(folder / name for name in _PROTECTED_NAMES)
    return [path for path in paths if not path.exists() and access_to(path, rules) == "write"]
