"""Python, with pip, uv and Poetry, and pytest and unittest. Start with `commands.py`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ....context.job_context import JobContext
from ....model.jobs import CheckCommand
from ...ecosystem import BUILD_FOLDER, EACH_FOLDER, PATH_KEY, Cache, Ecosystem, OutputVariable
from ...toolkit.report import Report
from ...toolkit.tree import Found, Tree
from . import environments


def _find_commands(tree: Tree) -> Found:
    from .commands import find_commands

    return find_commands(tree)


def _pytest_report(command: CheckCommand, context: JobContext) -> Report:
    from .reports import PytestReport

    return PytestReport(command, context)


def _unittest_report(command: CheckCommand, context: JobContext) -> Report:
    from .reports import UnittestReport

    return UnittestReport(command, context)


def _unneeded_wheels(cache: Path, project_files: Sequence[Path]) -> set[str]:
    from .uv_cache import unneeded_wheels

    return unneeded_wheels(cache, project_files)


def _uv_variables(cache: Path) -> dict[str, str]:
    # With hard links, a write to an installed file would alter the cache.
    return {"UV_LINK_MODE": "copy"} if sys.platform == "linux" else {}


_ANY_PROJECT = ("pyproject.toml", "*requirements*.txt")
_FILE_URL = r"""file://(/[^"'\s#;]+)"""
_CACHES = (
    Cache(
        name="pip",
        variables=("PIP_CACHE_DIR",),
        files=(),
        words=("pip", "tox", "nox", "make", "sh", "bash"),
        parts_if_large=lambda _: (
            "wheels",
        ),  # pip downloads the rest again, but these it would have to build.
    ),
    Cache(
        name="uv",
        variables=("UV_CACHE_DIR",),
        files=("uv.lock",),
        words=("uv", "uvx"),
        linked=r"archive-v\d+/.*[^/]|sdists-v\d+/.*/src/|git-v\d+/checkouts/[^/]+/[^/]+/|.*\.(rkyv|whl|gz|pack)",
        skipped=r"(builds|environments|interpreter)-v\d+/",
        unneeded=_unneeded_wheels,
        more_variables=_uv_variables,
    ),
    Cache(
        name="uv-python",
        variables=("UV_PYTHON_INSTALL_DIR",),
        defaults=("$XDG_DATA_HOME/uv/python",),
        linked=EACH_FOLDER,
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
        files=_ANY_PROJECT,
        linked=r".*/blobs/[^/]+",
    ),
    Cache(
        name="huggingface/datasets",
        variables=("HF_DATASETS_CACHE",),
        defaults=("$HF_HOME/datasets", "$XDG_CACHE_HOME/huggingface/datasets"),
        files=_ANY_PROJECT,
        linked=r".*\.arrow|downloads/extracted/[^/]+/|downloads/[^/.]+",
    ),
    Cache(name="torch", variables=("TORCH_HOME",), files=_ANY_PROJECT),
)

ECOSYSTEM = Ecosystem(
    find_commands=_find_commands,
    commands_are_guesses=True,
    reports={"pytest": _pytest_report, "unittest": _unittest_report},
    adapt_command=environments.with_checkout_python,
    test_commands=(r"(python[\d.]* -m )?pytest",),
    project_problem=environments.editable_install_problem,
    manifest="pyproject.toml",
    installers=environments.INSTALLERS,
    locked_keys=(
        *("project.name", "project.version", "project.requires-python", "project.dependencies"),
        *("project.optional-dependencies", "dependency-groups", "tool.uv", "tool.poetry"),
    ),
    setup_files=(
        *("setup.py", "setup.cfg", "Pipfile", "uv.toml", "poetry.toml", ".python-version"),
        *(
            "requirements*.txt",
            "requirements*.in",
            "*-requirements.txt",
            "constraints*.txt",
            "constraints*.in",
        ),
        *("environment.yml", "environment.yaml"),
    ),
    test_paths=(r"conftest\.py", r"pytest\.ini", r"tox\.ini", r"setup\.cfg", r"pyproject\.toml"),
    source_suffixes=(".py",),
    package_folders=(".venv",),
    library_folders=("site-packages",),
    installer_files=(".tox", ".nox", ".eggs", "*.egg-info"),
    output_folders=("venv", "__pycache__"),
    cache_folders=("__pycache__", ".pytest_cache"),
    litter=(
        *("__pycache__/", "*.py[co]", "*.egg-info/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/"),
        *(".hypothesis/", ".tox/", ".nox/", ".coverage"),
    ),
    environment_markers=("pyvenv.cfg", "conda-meta"),
    environment_libraries=(r"lib(64)?/(python|pypy)[\d.]+t?/",),
    job_variables=environments.job_variables,
    output_variables=(
        OutputVariable("UV_PROJECT_ENVIRONMENT", ".venv", is_fixed=True),
        OutputVariable("COVERAGE_FILE", ".coverage"),
        OutputVariable("PYTHONPYCACHEPREFIX", f"{BUILD_FOLDER}/__pycache__"),
        OutputVariable("MYPY_CACHE_DIR", ".mypy_cache"),
        OutputVariable("RUFF_CACHE_DIR", ".ruff_cache"),
        OutputVariable("HYPOTHESIS_STORAGE_DIRECTORY", ".hypothesis"),
        OutputVariable("TOX_WORK_DIR", ".tox"),
    ),
    caches=_CACHES,
    toolchains=(
        *("~/.pyenv", "$XDG_DATA_HOME/uv/python", "$XDG_DATA_HOME/virtualenv", "$XDG_DATA_HOME/virtualenvs"),
        *("~/.local/lib", "~/Library/Python"),  # These hold the packages of `pip install --user`.
    ),
    settings_files=(
        *("$XDG_CONFIG_HOME/uv/uv.toml", "$XDG_CONFIG_HOME/pypoetry/config.toml", "~/.python-version"),
        *("$XDG_CONFIG_HOME/pdm/config.toml", "~/.pydistutils.cfg", "~/.condarc"),
        "~/Library/Application Support/pip/pip.conf",
        "~/Library/Application Support/pypoetry/config.toml",
    ),
    replaceable_settings={
        "PIP_CONFIG_FILE": ("~/.pip/pip.conf", "$XDG_CONFIG_HOME/pip/pip.conf", "$PIP_CONFIG_FILE")
    },
    credentials=(
        *("~/.pypirc", "~/.config/pypoetry/auth.toml", "~/.local/share/uv/credentials"),
        *("~/.cache/huggingface/token", "~/.cache/huggingface/stored_tokens"),
        *("$HF_HOME/token", "$HF_HOME/stored_tokens", "$XDG_CACHE_HOME/huggingface/token"),
    ),
    library_variables=("PYTHONPATH", "MYPYPATH"),
    script_suffixes=(".py",),
    project_prefixes=environments.USUAL_FOLDERS,
    base_programs=environments.base_programs,
    path_dependencies={
        "pyproject.toml": (PATH_KEY, _FILE_URL),
        "Pipfile": (PATH_KEY, _FILE_URL),
        "*requirements*.txt": (r"^(?:-[efrc]|--editable|--find-links)?[ =]*([./~][^\s\[#;]+)", _FILE_URL),
    },
    linked_sources=environments.editable_sources,
    own_folders=(environments.STARTUP_FOLDER,),
)
