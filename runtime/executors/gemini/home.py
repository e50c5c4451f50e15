"""A home folder for one conversation of Gemini CLI: the user's settings and login, with ours laid over.

Gemini CLI takes a turn limit and MCP servers only from its settings file, and the user's is not ours to
write. Nor does anything that an agent leaves here reach a later one.
"""

import json
import os
from pathlib import Path

from ....compiler.plan import Json
from ...sandbox.access import Rules, existing
from .. import jsonc

_LOGIN = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
_SHARED = (*_LOGIN, ".env", "GEMINI.md", "installation_id")


def variables(home: Path) -> dict[str, str]:
    return {
        "GEMINI_CLI_HOME": str(home),
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "GEMINI_SANDBOX": "false",
        "NO_BROWSER": "true",
    }


def _users_settings() -> Json:
    """Raises ValueError with the file's name."""
    path = _users_home() / ".gemini/settings.json"
    try:
        return jsonc.read(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise ValueError(f"{path} cannot be read: {error}.") from None


def prepare_home(home: Path, settings: Json, policy: str) -> None:
    (home / ".gemini/policies").mkdir(parents=True)
    (home / ".gemini/policies/role.toml").write_text(policy)
    users = {key: value for key, value in _users_settings().items() if not key.startswith("mcp")}
    (home / ".gemini/settings.json").write_text(json.dumps(jsonc.merged(users, settings)))
    for name in (".env", *(f".gemini/{name}" for name in _SHARED)):
        if (_users_home() / name).is_file():
            (home / name).symlink_to(_users_home() / name)


def rules() -> Rules:
    """It renews its own login. Vertex AI's is in Google Cloud's folder."""
    folder = _users_home() / ".gemini"
    by_vertex = "GOOGLE_GENAI_USE_VERTEXAI" in os.environ or "vertex-ai" in json.dumps(_users_settings())
    cloud = [Path.home() / ".config/gcloud"] if by_vertex else []
    shared = [_users_home() / ".env", *(folder / name for name in _SHARED)]
    return existing("read", folder, *shared, *cloud) | existing("write", *(folder / name for name in _LOGIN))


def _users_home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
