import sys
import tempfile
from pathlib import Path

from teamwright.compiler.installation.state_folder import state_folder
from teamwright.runtime.checkouts.scratch_dirs import ScratchDirs, clear


def test_a_jobs_temporary_folder_leaves_room_for_a_socket(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/var/folders/zz/abcdefgh_1234567890abcdefgh00gn/T")
    temp = ScratchDirs(tmp_path / "checkouts").temp
    clear(tmp_path / "checkouts")
    assert temp.parent == Path("/tmp").resolve() and not temp.exists()


def test_checkouts_get_a_path_without_a_space_unless_runs_are_there_already(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("ORCHESTRATE_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    earlier = tmp_path / "Library/Application Support/teamwright"

    (earlier / "cache").mkdir(parents=True)
    assert state_folder() == tmp_path / ".local/state/teamwright"
    (earlier / "repositories").mkdir()
    assert state_folder() == earlier
