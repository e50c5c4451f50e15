"""Reads the profile for macOS as text, on any platform. As on macOS, the last matching clause decides."""

import re
from pathlib import Path

import pytest
from sites import write

from teamwright.runtime.sandbox import seatbelt
from teamwright.runtime.sandbox.rules import rules_for

USER_TEMP = "/private/var/folders/zz/abcdefgh_1234567890abcdefgh00gn/T"
CLAUSE = re.compile(
    r'\((allow|deny) ([\w* -]+?)(?: \((subpath|literal|regex) (\(param "\w+"\)|#?"[^"]*")\))?\)'
)


def is_allowed(argv, operation, path=""):
    profile = argv[argv.index("-p") + 1]
    parameters = dict(word.split("=", 1) for word in argv[2 : argv.index("-p") : 2])
    allowed = None
    for verdict, operations, kind, argument in CLAUSE.findall(profile):
        value = argument.split('"')[1] if argument else ""
        if argument.startswith("(param"):
            value = parameters[value]
        if {"default", operation} & set(operations.split()) and matches(kind, value, str(path)):
            allowed = verdict == "allow"
    return allowed


def matches(kind, value, path):
    if kind == "regex":
        return re.search(value, path)
    if kind == "subpath":
        return Path(path).is_relative_to(value)
    return not kind or path == value


def access(argv, path):
    return is_allowed(argv, "file-read-data", path), is_allowed(argv, "file-write*", path)


def test_a_job_writes_its_checkout_and_reads_no_secret(place):
    write(place.home, {".ssh/id": "", "notes.txt": "", ".gitconfig": ""})
    write(place.user, {".env": "", "README.md": ""})
    context = place.context
    argv = seatbelt.prefix(rules_for(context))

    for path in (context.folder / "new/file", context.temp / "file", "/dev/null"):
        assert access(argv, path) == (True, True)
    for path in (place.user / "README.md", place.home / ".gitconfig", "/usr/bin/git", "/private/tmp/file"):
        assert access(argv, path) == (True, False)
    for path in (place.home / ".ssh/id", place.home / "notes.txt", place.user / ".env", place.state / "runs"):
        assert access(argv, path) == (False, False)


@pytest.mark.parametrize(
    ("name", "is_writable"),
    [
        ("tmp.a1B2c3D4e5", True),
        ("tmp.a1B2c3D4", True),
        ("tmp.a1B2c3D4e5/deep/file", True),
        ("build.XXXXXX.a1B2c3D4e5", True),
        ("xcrun_db", False),
        ("main-1a2b3c.o", False),
        ("com.apple.sharingd/file", False),
        ("editor/tmp.a1B2c3D4e5", False),
    ],
)
def test_only_what_mktemp_makes_is_writable_in_the_users_temporary_folder(name, is_writable):
    assert is_allowed(seatbelt.prefix({}), "file-write*", f"{USER_TEMP}/{name}") is is_writable


def test_a_repository_in_a_folder_from_mktemp_stays_read_only(place, monkeypatch):
    monkeypatch.setattr(seatbelt, "_SCRATCH_FILES", (f"^{re.escape(str(place.root))}/",))
    assert rules_for(place.context)[place.user] == "read"


def test_the_folders_above_a_checkout_can_be_listed_but_not_their_files():
    argv = seatbelt.prefix({Path("/Users/me"): "none", Path("/Users/me/state/runs/1"): "write"})
    for folder in ("/Users/me", "/Users/me/state", "/Users/me/state/runs"):
        assert access(argv, folder) == (True, False)
        assert access(argv, f"{folder}/other") == (False, False)


@pytest.mark.parametrize("operation", ["lsopen", "appleevent-send", "job-creation", "signal"])
def test_a_job_cannot_act_through_another_process(operation):
    assert is_allowed(seatbelt.prefix({}), operation) is False


def test_no_path_becomes_part_of_the_profile():
    odd = Path('/Users/me/a=b "c") (d\\')
    argv = seatbelt.prefix({odd: "write"})
    profile = argv[argv.index("-p") + 1]
    assert "/Users" not in profile and profile.count("(") == profile.count(")")
    assert access(argv, odd / "file") == (True, True)


def test_the_loaders_variables_are_set_again_inside(monkeypatch):
    monkeypatch.setenv("DYLD_FALLBACK_LIBRARY_PATH", "/opt/my libs")
    argv = seatbelt.prefix({})
    assert argv[argv.index("--") + 1 :] == ["/usr/bin/env", "DYLD_FALLBACK_LIBRARY_PATH=/opt/my libs"]
