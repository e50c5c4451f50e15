"""JavaScript and TypeScript, with npm, pnpm and Yarn. Start with `commands.py`.

Bun and Deno have only their caches and settings here.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from ....context.job_context import JobContext
from ....model.jobs import CheckCommand
from ...ecosystem import EACH_FOLDER, Cache, Ecosystem, Installer, PinnedFiles
from ...toolkit.report import Report
from ...toolkit.tree import Found, Tree
from ...toolkit.user_files import text_of


def _find_commands(tree: Tree) -> Found:
    from .commands import find_commands

    return find_commands(tree)


def _report(command: CheckCommand, context: JobContext) -> Report:
    from .reports import NodeReport

    return NodeReport(command, context)


def _second_run(command: CheckCommand, context: JobContext) -> Report | None:
    from .second_runs import second_run

    return second_run(command, context) if command.tool == "node" else None


def _pin(command: CheckCommand, current: dict[str, str]) -> PinnedFiles | None:
    if not all(name.endswith("package.json") for name in current):
        return None
    return PinnedFiles({name: _with_scripts(text, command.pinned[name]) for name, text in current.items()})


def _with_scripts(manifest_text: str, scripts_text: str) -> str:
    """Only a manifest's scripts are pinned. Agents may change its dependencies and exports."""
    if not manifest_text:
        return manifest_text
    manifest = json.loads(manifest_text)
    scripts = json.loads(scripts_text)
    if dict(manifest).get("scripts", {}) == scripts:
        return manifest_text
    return json.dumps(manifest | {"scripts": scripts}, indent=2, ensure_ascii=False) + "\n"


def _pnpm_variables(cache: Path) -> dict[str, str]:
    """pnpm must copy, because Node would follow a hard link to one of our links into the user's store.

    npm warns of these names, so they are set only where pnpm is used.
    """
    variables: dict[str, str] = {}
    for tool in ("npm", "pnpm"):
        variables[f"{tool}_config_store_dir"] = str(cache / "store")
        variables[f"{tool}_config_package_import_method"] = "clone-or-copy"
    return variables


def _locked_npm_parts(project_files: Sequence[Path]) -> set[str]:
    """npm looks a locked package up by its `integrity` digest, so it needs no index for those."""
    from base64 import b64decode

    parts = set[str](_NPM_EXTRAS)
    for file in project_files:
        if file.name in _NPM_LOCK_FILES:
            for algorithm, encoded in re.findall(_INTEGRITY, text_of(file, _MAX_LOCK_BYTES)):
                digest = b64decode(encoded).hex()
                parts.add(f"_cacache/content-v2/{algorithm}/{digest[:2]}/{digest[2:4]}/{digest[4:]}")
    return parts


_NPM_LOCK_FILES = ("package-lock.json", "npm-shrinkwrap.json")
_NPM_EXTRAS = ("_npx", "_prebuilds", "_libvips")
_INTEGRITY = r"\b(sha\d+)-((?:[A-Za-z0-9+/]{4}){6,}[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)"
_MAX_LOCK_BYTES = 50_000_000
_NPM_INSTALL = "npm ci --no-audit --no-fund"
_NPM_RELOCK = "npm install --package-lock-only --ignore-scripts --no-audit --no-fund"
_INSTALLERS = (
    Installer(
        lock_file="pnpm-lock.yaml",
        other_manifests=("pnpm-workspace.yaml",),
        install="pnpm install --frozen-lockfile",
        relock="pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
    ),
    Installer(
        lock_file="yarn.lock",
        requires=(".yarnrc.yml",),
        install="yarn install --immutable",
        relock="yarn install --mode=update-lockfile",
    ),
    Installer(
        lock_file="yarn.lock",
        install="yarn install --frozen-lockfile",
        relock="yarn install --ignore-scripts",
    ),
    Installer(lock_file="package-lock.json", install=_NPM_INSTALL, relock=_NPM_RELOCK),
    Installer(lock_file="npm-shrinkwrap.json", install=_NPM_INSTALL, relock=_NPM_RELOCK),
)

_PNPM_FILES = ("pnpm-lock.yaml", "pnpm-workspace.yaml")
_CACHES = (
    Cache(
        name="npm",
        variables=("npm_config_cache",),
        only_if_set=("NPM_CONFIG_CACHE",),
        defaults=("~/.npm",),
        files=("package.json", *_NPM_LOCK_FILES),
        words=("npm", "npx"),
        parts=("_cacache/content-v2", "_cacache/index-v5", *_NPM_EXTRAS),
        parts_if_large=_locked_npm_parts,
        linked=r"_cacache/content-v2/.*[^/]|_npx/[^/]+/node_modules/|_(prebuilds|libvips)/.*[^/]",
    ),
    Cache(
        name="pnpm-home",
        variables=("PNPM_HOME",),
        defaults=("$XDG_DATA_HOME/pnpm", "~/Library/pnpm"),
        files=_PNPM_FILES,
        words=("pnpm",),
        parts=("store", ".tools"),
        linked=r"store/[^/]+/files/.*[^/]|\.tools/[^/]+/[^/]+/",
        skipped=r"store/[^/]+/(tmp|links|projects)/",
        variables_once_filled=_pnpm_variables,
    ),
    Cache(name="pnpm", files=_PNPM_FILES, words=("pnpm",), skipped=r"dlx/"),
    Cache(
        name="yarn",
        only_if_set=("YARN_CACHE_FOLDER",),
        files=("yarn.lock",),
        words=("yarn",),
        linked=r"v\d+/[^./][^/]*/|.*\.zip",
    ),
    Cache(
        name="yarn-berry",
        variables=("YARN_GLOBAL_FOLDER",),
        defaults=("~/.yarn/berry", "$XDG_DATA_HOME/yarn/berry"),
        files=("yarn.lock",),
        words=("yarn",),
        parts=("cache", "metadata"),
        linked=r".*\.zip",
    ),
    Cache(
        name="bun",
        variables=("BUN_INSTALL_CACHE_DIR",),
        defaults=("$BUN_INSTALL/install/cache", "~/.bun/install/cache"),
        files=("bun.lock", "bun.lockb"),
        words=("bun", "bunx"),
        linked=r".*[^/]@[^/]+/",
    ),
    Cache(name="node/corepack", variables=("COREPACK_HOME",), linked=r"v\d+/[^/]+/[^/]+/"),
    Cache(name="node-gyp", variables=("npm_package_config_node_gyp_devdir",), linked=EACH_FOLDER),
    Cache(
        name="deno",
        variables=("DENO_DIR",),
        files=("deno.json*", "deno.lock"),
        words=("deno",),
        linked=r"npm/[^/]+/[^@/]+/\d[^/]*/",
    ),
    Cache(name="ms-playwright", variables=("PLAYWRIGHT_BROWSERS_PATH",), linked=EACH_FOLDER),
    Cache(name="puppeteer", variables=("PUPPETEER_CACHE_DIR",), linked=r"[^/]+/[^/]+/"),
    Cache(name="Cypress", variables=("CYPRESS_CACHE_FOLDER",), linked=EACH_FOLDER),
    Cache(name="prisma", files=("package.json",)),
)

ECOSYSTEM = Ecosystem(
    find_commands=_find_commands,
    reports={"node": _report},
    second_run=_second_run,
    pin=_pin,
    test_commands=("(npm|pnpm|yarn) test",),
    manifest="package.json",
    installers=_INSTALLERS,
    locked_keys=(
        *("name", "version", "dependencies", "devDependencies", "optionalDependencies", "peerDependencies"),
        *("workspaces", "overrides", "resolutions", "pnpm"),
    ),
    setup_files=(
        *("pnpm-workspace.yaml", "*.lockb"),
        *(".npmrc", ".yarnrc", ".yarnrc.yml", ".node-version", ".nvmrc"),
    ),
    test_paths=(r"package\.json", r"\.mocharc\.\w+", r"(jest|vitest|vite)\.config\.\w+"),
    source_suffixes=(r"\.([cm]?[jt]s|[jt]sx)",),
    package_folders=("node_modules",),
    package_stores=(".pnpm", ".store", ".bun", ".bin"),
    copied_packages="node_modules",
    installer_files=(".husky", ".yarn", ".pnp.*", ".pnpm-store"),
    litter=(".eslintcache", ".nyc_output/", ".pnpm-store/"),
    # A pass that Turbo, Nx or Lerna takes from a cache says nothing about this tree.
    check_variables={"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true"},
    # In the sandbox, Nx puts its sockets in the checkout, whose path is too long for them.
    sandbox_variables={"NX_DAEMON": "false", "NX_ISOLATE_PLUGINS": "false"},
    redirected_variables=("NODE_PATH",),
    caches=_CACHES,
    toolchains=("~/.nvm", "~/.volta", "~/.node_modules"),
    settings_files=(
        *("$XDG_CONFIG_HOME/pnpm/rc", "$XDG_CONFIG_HOME/pnpm/config.yaml", "~/Library/Preferences/pnpm/rc"),
        *("~/.yarnrc", "~/.yarnrc.yml", "~/.bunfig.toml", "~/.node-version", "~/.nvmrc"),
    ),
    replaceable_settings={
        "NPM_CONFIG_USERCONFIG": ("~/.npmrc", "$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig")
    },
    library_variables=("NODE_PATH",),
    ignored_variables=("npm_package_*", "npm_config_local_prefix"),
    script_suffixes=(".js", ".mjs", ".cjs"),
    install_markers=("nvm.sh",),
    path_dependencies={
        "package.json": (r'"(?:file|link|portal):(?://)?([^"]+)"', r':\s*"((?:\.\./|~/)[^"\s]*)"'),
        "pnpm-workspace.yaml": (r"""(?:file|link):([^"'\s]+)""",),
    },
    from_parent_folders=("node_modules",),
)
