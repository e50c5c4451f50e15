"""The package caches that a run fills from the user's, one entry for each."""

from msgspec import Struct


class Cache(Struct, frozen=True, kw_only=True):
    name: str
    """Its folder among the run's caches. For a tool that follows XDG_CACHE_HOME, its usual name there."""
    variables: tuple[str, ...] = ()
    """They name the user's cache, and we set them to the run's."""
    only_if_set: tuple[str, ...] = ()
    """Like `variables`, but to set one where the user has not would change what the tool does."""
    defaults: tuple[str, ...] = ()
    """Where else the user's cache may be. By default, under `name` in the platform's cache folder."""
    files: tuple[str, ...] = ("*",)
    """The cache is filled if the repository has a file with such a name, or a command has one of `words`."""
    words: tuple[str, ...] = ()
    parts: tuple[str, ...] = ("",)
    """The paths in it that are taken."""
    linked: str = r".*[^/]"
    """Matches the entries that the tool never rewrites, which are linked. The rest is copied.

    The path of a folder ends in a slash. The default links every file.
    """
    skipped: str = ""


_PYTHON = ("pyproject.toml", "*requirements*.txt")
_NODE = ("package.json",)
_EACH_FOLDER = r"[^./][^/]*/"
_PNPM_HOMES = ("$XDG_DATA_HOME/pnpm", "~/Library/pnpm")

CACHES = (
    Cache(
        name="pip", variables=("PIP_CACHE_DIR",), files=(), words=("pip", "tox", "nox", "make", "sh", "bash")
    ),
    Cache(
        name="uv",
        variables=("UV_CACHE_DIR",),
        files=("uv.lock",),
        words=("uv", "uvx"),
        linked=r"archive-v\d+/.*[^/]|sdists-v\d+/.*/src/|git-v\d+/checkouts/[^/]+/[^/]+/|.*\.(rkyv|whl|gz|pack)",
        skipped=r"(builds|environments|interpreter)-v\d+/",
    ),
    Cache(
        name="uv-python",
        variables=("UV_PYTHON_INSTALL_DIR",),
        defaults=("$XDG_DATA_HOME/uv/python",),
        linked=_EACH_FOLDER,
    ),
    Cache(
        name="pypoetry",
        variables=("POETRY_CACHE_DIR",),
        files=("poetry.lock",),
        words=("poetry",),
        parts=("cache", "artifacts"),
        linked=r"artifacts/.*[^/]",
    ),
    Cache(name="pdm", variables=("PDM_CACHE_DIR",), files=("pdm.lock",), words=("pdm",), linked=r".*\.whl"),
    Cache(name="pipenv", variables=("PIPENV_CACHE_DIR",), files=("Pipfile",), words=("pipenv",)),
    Cache(
        name="huggingface/hub",
        variables=("HF_HUB_CACHE",),
        defaults=("$HF_HOME/hub", "$XDG_CACHE_HOME/huggingface/hub"),
        files=_PYTHON,
        linked=r".*/blobs/[^/]+",
    ),
    Cache(
        name="huggingface/datasets",
        variables=("HF_DATASETS_CACHE",),
        defaults=("$HF_HOME/datasets", "$XDG_CACHE_HOME/huggingface/datasets"),
        files=_PYTHON,
        linked=r".*\.arrow|downloads/extracted/[^/]+/|downloads/[^/.]+",
    ),
    Cache(name="torch", variables=("TORCH_HOME",), files=_PYTHON),
    Cache(
        name="npm",
        variables=("npm_config_cache",),
        only_if_set=("NPM_CONFIG_CACHE",),
        defaults=("~/.npm",),
        files=_NODE,
        words=("npm", "npx"),
        parts=("_cacache/content-v2", "_cacache/index-v5", "_npx", "_prebuilds", "_libvips"),
        linked=r"_cacache/content-v2/.*[^/]|_npx/[^/]+/node_modules/|_(prebuilds|libvips)/.*[^/]",
    ),
    Cache(
        name="pnpm-home",
        variables=("PNPM_HOME",),
        defaults=_PNPM_HOMES,
        files=("pnpm-*.yaml",),
        words=("pnpm",),
        parts=("store", ".tools"),
        linked=r"store/[^/]+/files/.*[^/]|\.tools/[^/]+/[^/]+/",
        skipped=r"store/[^/]+/(tmp|links|projects)/",
    ),
    Cache(name="pnpm", files=("pnpm-*.yaml",), words=("pnpm",), skipped=r"dlx/"),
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
        files=("bun.lock*",),
        words=("bun", "bunx"),
        linked=r".*[^/]@[^/]+/",
    ),
    Cache(
        name="node/corepack",
        variables=("COREPACK_HOME",),
        linked=r"v\d+/[^/]+/[^/]+/",
    ),
    Cache(name="node-gyp", variables=("npm_package_config_node_gyp_devdir",), linked=_EACH_FOLDER),
    Cache(
        name="deno",
        variables=("DENO_DIR",),
        files=("deno.*",),
        words=("deno",),
        linked=r"npm/[^/]+/[^@/]+/\d[^/]*/",
    ),
    Cache(name="ms-playwright", variables=("PLAYWRIGHT_BROWSERS_PATH",), linked=_EACH_FOLDER),
    Cache(name="puppeteer", variables=("PUPPETEER_CACHE_DIR",), linked=r"[^/]+/[^/]+/"),
    Cache(name="Cypress", variables=("CYPRESS_CACHE_FOLDER",), linked=_EACH_FOLDER),
    Cache(name="prisma", files=_NODE),
    Cache(
        name="composer", variables=("COMPOSER_CACHE_DIR",), files=("composer.json",), linked=r"files/.*[^/]"
    ),
    Cache(name="go-build", variables=("GOCACHE",), files=("go.mod",), words=("go",), linked=r".*-d/?"),
    Cache(
        name="go-mod",
        variables=("GOMODCACHE",),
        defaults=("$GOPATH/pkg/mod", "~/go/pkg/mod"),
        files=("go.mod",),
        words=("go",),
        linked=r"(?!cache/).*@[^/]+/|cache/download/.*\.(zip|mod)",
        skipped=r"cache/vcs/",
    ),
    Cache(
        name="go-path", variables=("GOPATH",), defaults=("~/go",), parts=("bin", "pkg/sumdb"), linked=r"bin/"
    ),
    Cache(
        name="cargo",
        variables=("CARGO_HOME",),
        defaults=("~/.cargo",),
        files=("Cargo.toml",),
        words=("cargo",),
        parts=("registry", "git", "bin", "env"),
        linked=r"bin/|registry/(cache|src)/[^/]+/[^/]+/?|git/checkouts/[^/]+/[^/]+/|git/db/.*/objects/.*[^/]",
    ),
    Cache(
        name="maven",
        defaults=("~/.m2/repository",),
        files=("pom.xml",),
        words=("mvn", "mvnw"),
        linked=r"(?!.*SNAPSHOT).*\.(jar|war|aar|zip|gz|exe)",
    ),
    Cache(
        name="gradle",
        variables=("GRADLE_USER_HOME",),
        defaults=("~/.gradle",),
        files=("*.gradle", "*.gradle.kts"),
        words=("gradle", "gradlew"),
        parts=("caches/modules-2", "wrapper", "jdks", "init.d", "init.gradle"),
        linked=r"caches/modules-2/files-[^/]+/.*[^/]|wrapper/dists/[^/]+/[^/]+/[^/]+/|jdks/[^/]+/",
    ),
    # These start empty. They are keyed by content, so jobs can share them safely.
    Cache(name="ccache", variables=("CCACHE_DIR",), parts=()),
    Cache(name="zig", variables=("ZIG_GLOBAL_CACHE_DIR",), parts=()),
)
