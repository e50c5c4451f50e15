"""Lists the files that hold credentials. The sandbox hides them even inside a folder that a job may read."""

from pathlib import Path

from ...compiler.capabilities import AGENT_CREDENTIALS
from .home_folder import entries_of, expand_all, is_file

_KEY_STORES = """
    ~/.ssh ~/.gnupg $GNUPGHOME ~/.password-store $PASSWORD_STORE_DIR
    ~/.local/share/keyrings ~/Library/Keychains ~/.vault-token ~/.netrc ~/.pgpass
"""
_CLOUDS = """
    ~/.aws ~/.azure $AZURE_CONFIG_DIR ~/.config/gcloud $CLOUDSDK_CONFIG ~/.kube ~/.oci
    ~/.docker/config.json $DOCKER_CONFIG/config.json ~/.terraform.d/credentials.tfrc.json
"""
_GIT_HOSTS = """
    ~/.git-credentials ~/.config/git/credentials $XDG_CONFIG_HOME/git/credentials
    ~/.config/gh $XDG_CONFIG_HOME/gh $GH_CONFIG_DIR ~/.config/glab-cli
"""
_REGISTRIES = """
    ~/.pypirc ~/.config/pypoetry/auth.toml ~/.local/share/uv/credentials
    ~/.cargo/credentials ~/.cargo/credentials.toml $CARGO_HOME/credentials $CARGO_HOME/credentials.toml
    ~/.gem/credentials ~/.local/share/gem/credentials ~/.m2/settings-security.xml
    ~/.composer/auth.json ~/.config/composer/auth.json $COMPOSER_HOME/auth.json
    ~/.cache/huggingface/token ~/.cache/huggingface/stored_tokens
    $HF_HOME/token $HF_HOME/stored_tokens $XDG_CACHE_HOME/huggingface/token
"""


def of_user() -> list[Path]:
    """Returns the user's credential files and folders, in their usual places and where variables say."""
    paths = (_KEY_STORES + _CLOUDS + _GIT_HOSTS + _REGISTRIES).split()
    return expand_all(*paths, *AGENT_CREDENTIALS)


def of_project(folder: Path, depth: int) -> list[Path]:
    """Returns the `.env*` files down to `depth`, and git's config, where a remote's URL may hold a login."""
    return [folder / ".git/config", *_env_files(folder, depth)]


def _env_files(folder: Path, depth: int) -> list[Path]:
    found: list[Path] = []
    for entry in entries_of(folder):
        if entry.name.startswith(".env") and is_file(Path(entry)):
            found.append(Path(entry))
        elif depth and entry.is_dir(follow_symlinks=False) and not entry.name.startswith((".", "node_")):
            found += _env_files(Path(entry), depth - 1)
    return found
