"""Removing a folder, whatever a job left in it."""

import os
import sys

import pytest

from teamwright.runtime.checkouts.disk import remove


@pytest.mark.parametrize("name", ["d", "a-name-that-takes-the-path-past-its-limit"])
def test_a_folder_of_any_depth_is_removed_and_no_link_is_followed(tmp_path, name):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/file").touch()
    (tmp_path / "top").mkdir()
    folder = os.open(tmp_path / "top", os.O_RDONLY)
    for _ in range(1200):
        os.mkdir(name, dir_fd=folder)
        os.mkdir("locked", mode=0, dir_fd=folder)
        os.symlink(tmp_path / "theirs", "link", dir_fd=folder)
        folder, parent = os.open(name, os.O_RDONLY, dir_fd=folder), folder
        os.fchmod(parent, 0o500)
        os.close(parent)
    os.close(folder)

    remove(tmp_path / "top")

    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "theirs"]


def test_a_job_that_leaves_a_very_deep_folder_is_measured_and_cleaned_up_after(start):
    deep = f'{sys.executable} -Sc \'import os\nfor _ in range(1200): os.mkdir("deep"); os.chdir("deep")\''
    run = start(setup="mkdir made")
    assert run.land(f"touch a; {deep}; cd made; {deep}").files == ("a",)
    assert run.sees("find . -name deep") == ""
