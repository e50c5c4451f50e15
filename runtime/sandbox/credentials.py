"""Lists the files that hold credentials. The sandbox hides them even inside a folder that a job may read.

Each executor kind and each ecosystem declares its own as well.
"""

from pathlib import Path

from ...compiler.capabilities import AGENT_CREDENTIALS
from ..ecosystems.table import gather
from ..ecosystems.toolkit.user_files import expand_all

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


def user_credentials() -> list[Path]:
    """Returns the user's credential files and folders, in their usual places and where variables say."""
    paths = (_KEY_STORES + _CLOUDS + _GIT_HOSTS).split()
    return expand_all(*paths, *AGENT_CREDENTIALS, *gather(lambda ecosystem: ecosystem.credentials))
