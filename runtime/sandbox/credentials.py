"""The files that stay hidden even where the folder around them is open."""

from pathlib import Path

from .home_folder import entries_of, expand_all, is_file

_IN_HOME = (
    *(".ssh", ".gnupg", ".password-store", ".local/share/keyrings", "Library/Keychains"),
    *(".aws", ".azure", ".config/gcloud", ".kube", ".docker/config.json", ".oci", ".vault-token"),
    *(".netrc", ".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli"),
    *(".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".pgpass"),
    *(".config/pypoetry/auth.toml", ".terraform.d/credentials.tfrc.json", ".m2/settings-security.xml"),
    *(".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".local/share/uv/credentials"),
    *(".local/share/gem/credentials", ".composer/auth.json", ".config/composer/auth.json"),
    *(".codex", ".claude", ".claude.json", ".gemini", ".local/share/opencode", ".config/opencode"),
)
_MOVED = (
    *("$CODEX_HOME", "$CLAUDE_CONFIG_DIR", "$GEMINI_CLI_HOME/.gemini", "$XDG_DATA_HOME/opencode"),
    *("$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml", "$COMPOSER_HOME/auth.json"),
    *("$HF_HOME/token", "$HF_HOME/stored_tokens", "$XDG_CACHE_HOME/huggingface/token"),
    *("$XDG_CONFIG_HOME/git/credentials", "$XDG_CONFIG_HOME/gh", "$GH_CONFIG_DIR", "$GNUPGHOME"),
    *("$DOCKER_CONFIG/config.json", "$CLOUDSDK_CONFIG", "$AZURE_CONFIG_DIR", "$PASSWORD_STORE_DIR"),
)


def of_user() -> list[Path]:
    return expand_all(*(f"~/{path}" for path in _IN_HOME), *_MOVED)


def of_project(folder: Path, depth: int) -> list[Path]:
    """Its `.env*` files down to that depth, and git's settings, where a remote's address may hold a login."""
    return [folder / ".git/config", *_env_files(folder, depth)]


def _env_files(folder: Path, depth: int) -> list[Path]:
    found: list[Path] = []
    for entry in entries_of(folder):
        if entry.name.startswith(".env") and is_file(Path(entry)):
            found.append(Path(entry))
        elif depth and entry.is_dir(follow_symlinks=False) and not entry.name.startswith((".", "node_")):
            found += _env_files(Path(entry), depth - 1)
    return found
