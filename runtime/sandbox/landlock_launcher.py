"""Confines itself with Landlock, then becomes the command: `landlock_launcher.py ACCESS:PATH... -- ARGV...`

It starts before every confined command, so it imports as little as it can. The numbers are those of the
kernel's `include/uapi/linux/landlock.h`.
"""

import ctypes
import os
import signal
import stat
import struct
import sys

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_NO_NEW_PRIVS, CAPABILITY_VERSION_3 = 38, 0x20080522
WRITE_FILE, READ_FILE, REFER, TRUNCATE = 1 << 1, 1 << 2, 1 << 13, 1 << 14
CHANGE_FOLDER = sum(1 << bit for bit in range(4, 13))
FOR_FILES = WRITE_FILE | READ_FILE | TRUNCATE
RIGHTS = {"none": 0, "read": READ_FILE, "write": FOR_FILES | CHANGE_FOLDER | REFER}

libc = ctypes.CDLL(None, use_errno=True)


def syscall(number: int, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in (number, *arguments)]
    result: int = libc.syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result


def grant(ruleset: int, path: str, rights: int) -> None:
    try:
        handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return
    mode = os.fstat(handle).st_mode
    if rights and not stat.S_ISLNK(mode):
        allowed = rights if stat.S_ISDIR(mode) else rights & FOR_FILES
        syscall(ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, handle), 0)
    os.close(handle)


def grant_around(ruleset: int, path: str, rights: int, rules: dict[str, int]) -> None:
    """Landlock only adds rights, so a folder that holds a stricter rule is granted entry by entry."""
    beneath = path.rstrip("/") + "/"
    inner = {other: allowed for other, allowed in rules.items() if other.startswith(beneath)}
    common = rights
    for allowed in inner.values():
        common &= allowed
    grant(ruleset, path, common)
    if common != rights and os.access(path, os.R_OK):
        for name in os.listdir(path):  # noqa: PTH208
            if beneath + name not in inner:
                grant_around(ruleset, beneath + name, rights, inner)


def confine(listed: list[str]) -> None:
    version = syscall(CREATE_RULESET, None, 0, 1)
    handled = RIGHTS["write"]
    if version < 2:
        handled &= ~REFER
    if version < 3:
        handled &= ~TRUNCATE
    ruleset = syscall(CREATE_RULESET, struct.pack("=Q", handled), 8, 0)
    rules: dict[str, int] = {}
    for rule in ("read:/", *listed):
        access, _, path = rule.partition(":")
        rules[path] = RIGHTS[access] & handled
    for path, rights in rules.items():
        grant_around(ruleset, path, rights, rules)
    libc.prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    syscall(RESTRICT_SELF, ruleset, 0)


def drop_capabilities() -> None:
    """Root's capabilities would let the command read the secrets in other processes' environments."""
    if libc.capset(struct.pack("=Ii", CAPABILITY_VERSION_3, 0), bytes(24)) < 0:
        sys.exit(f"Capabilities could not be dropped: {os.strerror(ctypes.get_errno())}.")


def main() -> None:
    split = sys.argv.index("--")
    argv = sys.argv[split + 1 :]
    confine(sys.argv[1:split])
    drop_capabilities()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        sys.exit(f"`{argv[0]}` could not be started: {error.strerror}.")


if __name__ == "__main__":
    main()
