import os
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sites import write

from teamwright.runtime.model.jobs import JobStart
from teamwright.runtime.tools.errors import ToolError
from teamwright.runtime.tools.rooted_files import RootedFiles


def test_an_agent_writes_finds_patches_and_deletes(bench):
    bench.does("write_file", path="src/app.py", content="PORT = 80\n")
    write(bench.folder, {"notes.md": "The port.", ".git/config": "PORT", "node_modules/a/b.py": ""})
    assert bench.does("list_files").split() == ["node_modules/", "notes.md", "src/app.py"]
    assert bench.does("list_files", pattern="*.py") == "src/app.py"
    assert bench.does("search_files", pattern="PORT( =|$)") == "src/app.py:1:PORT = 80"
    assert "notes.md" in bench.does("search_files", pattern="PORT", ignore_case=True)
    assert bench.does("search_files", pattern="--absent") == "Nothing matches."
    assert "Unmatched" in bench.refuses("search_files", pattern="(")
    bench.does("patch_file", path="src/app.py", old="80", new="8080")
    assert bench.does("read_file", path=str(bench.folder / "src/app.py")) == "PORT = 8080\n"
    bench.does("delete_file", path="src/app.py")
    assert not list((bench.folder / "src").iterdir())


def test_a_patch_keeps_line_endings_mode_and_bytes_that_it_does_not_touch(bench):
    script = bench.folder / "run.sh"
    script.write_bytes(b"caf\xe9\r\na\r\nb\r\nb\r\n")
    script.chmod(0o755)
    assert "2 times" in bench.refuses("patch_file", path="run.sh", old="b", new="c")
    assert "does not occur" in bench.refuses("patch_file", path="run.sh", old="z", new="c")
    bench.does("patch_file", path="run.sh", old="\na\nb\n", new="\nx\ny\n")
    assert (script.read_bytes(), script.stat().st_mode & 0o777) == (b"caf\xe9\r\nx\r\ny\r\nb\r\n", 0o755)


def test_a_long_file_comes_in_parts(bench):
    write(bench.folder, {"log": "".join(f"{n}\n" for n in range(1, 5001))})
    assert bench.does("read_file", path="log").endswith("2000\n\n[Lines 1 to 2000 of 5000.]")
    assert bench.does("read_file", path="log", first_line="4999", lines=None).startswith("4999\n5000\n")


@pytest.mark.parametrize(
    "path", ["../../user/mine", "out/mine", "link", "{user}/mine", ".git/config", "git/config"]
)
def test_nothing_outside_the_checkout_is_read_or_written(bench, path):
    user = bench.place.user
    write(user, {"mine": "private"})
    write(bench.folder, {".git/config": "private"})
    for name, target in {"out": user, "link": user / "mine", "git": ".git"}.items():
        (bench.folder / name).symlink_to(target)
    path = path.format(user=user)
    bench.refuses("read_file", path=path)
    bench.refuses("search_files", pattern="private", path=path)
    bench.refuses("write_file", path=path, content="x")
    bench.result("delete_file", path=path)
    assert bench.does("search_files", pattern="private") == "Nothing matches."
    assert "mine" not in bench.does("list_files")
    assert (user / "mine").read_text() == (bench.folder / ".git/config").read_text() == "private"


def test_a_hard_link_and_a_named_pipe_do_no_harm(bench):
    write(bench.place.user, {"mine": "private"})
    (bench.folder / "twin").hardlink_to(bench.place.user / "mine")
    os.mkfifo(bench.folder / "pipe")
    bench.does("write_file", path="twin", content="x")
    assert (bench.place.user / "mine").read_text() == "private"
    assert "not a plain file" in bench.refuses("read_file", path="pipe")


def test_only_what_the_task_may_change_is_written_whatever_links_say(bench):
    bench.job["may_change"] = (("**/*.py",), ("src/**",))
    write(bench.folder, {"src/a.py": "", "tests/t.py": "kept"})
    (bench.folder / "src/t.py").symlink_to("../tests/t.py")
    bench.does("write_file", path="src/b.py", content="")
    for path in ("src/b.txt", "tests/t.py", "src/t.py", "src/../tests/t.py"):
        assert "outside what this task may change" in bench.refuses("write_file", path=path, content="x")
    bench.refuses("delete_file", path="tests/t.py")
    assert (bench.folder / "tests/t.py").read_text() == "kept"


def test_a_reader_is_offered_no_way_to_write_but_for_its_artifacts(bench):
    bench.job["may_change"] = ()
    assert list(bench.toolbox("read_file", "write_file", "delete_file").tools) == ["read_file"]
    bench.job["start"] = JobStart(commit="base", artifacts=("out/**",))
    bench.does("write_file", path="out/report.md", content="")
    bench.refuses("write_file", path="app.py", content="")


def test_a_folder_that_is_swapped_for_a_link_after_the_check_leads_nowhere(bench):
    (bench.folder / "src").mkdir()

    def swap(_):
        (bench.folder / "src").rmdir()
        (bench.folder / "src").symlink_to(bench.place.user)
        return True

    with pytest.raises(OSError):
        RootedFiles(bench.folder, "the checkout", swap).write("src/a.py", b"")
    assert not list(bench.place.user.iterdir())


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["..", ".", "", "a", "up", "out", "loop", "checkout", "user"]), max_size=6))
def test_no_spelling_of_a_path_writes_outside(bench, segments):
    for name, target in {"up": "..", "out": bench.place.user, "loop": "loop"}.items():
        with suppress(FileExistsError):
            (bench.folder / name).symlink_to(target)
    with suppress(ToolError, OSError):
        RootedFiles(bench.folder, "the checkout").write("/".join([".", *segments, "made"]), b"")
    made = [folder for folder, _, names in os.walk(bench.place.root) if "made" in names]
    assert all(folder.startswith(str(bench.folder)) for folder in made)


def test_a_secret_is_neither_shown_nor_overwritten_by_its_mask(bench):
    bench.place.setenv(DB_PASSWORD="hunter2-hunter2")
    write(bench.folder, {"db.ini": "password = hunter2-hunter2\n"})
    assert (shown := bench.does("read_file", path="db.ini")) == "password = [masked]\n"
    assert "patch_file" in bench.refuses("write_file", path="db.ini", content=shown)


def test_wrong_calls_are_explained(bench):
    assert "missing required field `path`" in bench.refuses("read_file")
    assert "No such file" in bench.refuses("read_file", path="absent")
    assert "no tool `launch`" in bench.refuses("launch")


def test_scratch_files_stay_out_of_the_checkout_and_away_from_a_clis_settings(bench):
    bench.does("write_temp_file", path="a/b.txt", content="draft")
    assert (bench.does("list_temp_files"), bench.does("read_temp_file", path="a/b.txt")) == (
        "a/b.txt",
        "draft",
    )
    assert bench.does("bash", command="cat $TMPDIR/scratch/a/b.txt; ls -A") == "draft"
    bench.refuses("write_temp_file", path="../settings.json", content="")
