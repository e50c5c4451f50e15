"""The allow-list: the programs that the hook knows, and the options with which each only reads.

`-v` is a flag. `-n:` takes a value, attached or as the next word. `--color=` takes an attached value only.
`-#` is a dash and a number.
"""

from typing import Literal

from msgspec import Struct

Operands = Literal["none", "text", "names", "file", "files", "trees", "script", "search", "changes"]
"""What a program's operands are.

none: it takes no operand. text: words that name no file. names: paths that are listed but not read.
file, files: one file, or any number, that it reads. trees: folders that it reads recursively.
script: a script, then files. search: a pattern, then files or trees. changes: git revisions and paths.
"""


class Program(Struct, frozen=True):
    operands: Operands
    options: str = ""
    scripts: str = ""
    """A regular expression that matches only scripts which do nothing but print."""


_MATCHING = """-F -P -i -v -w -x -c -l -n -H -o -q -s -a -e: -m: -A: -B: -C: --count --ignore-case
    --line-number --fixed-strings --files-with-matches --files-without-match --invert-match --word-regexp
    --only-matching --quiet --max-count: --context: --after-context: --before-context:"""
_GIT_GREP = f"{_MATCHING} -# -E -G -L -h -I --color --color= --extended-regexp"
_GREP = Program(
    "search",
    f"{_GIT_GREP} -b -r -R --recursive --no-filename --with-filename --include: --exclude: --exclude-dir:",
)
_CHANGES = """-p -s -w -b -M -U= --patch --no-patch --unified= --stat --stat= --shortstat --numstat --summary
    --name-only --name-status --diff-filter= --color --color= --no-color --no-ext-diff --no-renames
    --word-diff"""
_COMMITS = f"""{_CHANGES} -# -n: --max-count= --oneline --format= --pretty --pretty= --date= --abbrev-commit
    --decorate --decorate= --no-decorate"""
_COMMIT_FILTERS = "--all --merges --no-merges --first-parent --author: --grep: --since: --until:"

# Versions of sed disagree on a slash between brackets, so this does not allow one.
_REGEX = r"/(?:[^/\\[\n]|\\.|\[\^?+[^][/\\\n]+\])*/"
_ADDRESS = rf"(?:[0-9]+|\$|{_REGEX})"
_SED_COMMAND = rf"(?:{_ADDRESS}(?:,{_ADDRESS})?)?(?:[pdq]|s{_REGEX}(?:[^/\\\n]|\\.)*/[gp]*)"

PROGRAMS = {
    "basename": Program("text"),
    "cat": Program("files", "-n -b -s -v -e -t -A"),
    "cmp": Program("files", "-s -l"),
    "column": Program("files", "-t -s:"),
    "comm": Program("files", "-# -1 -2 -3"),
    "cut": Program("files", "-s -b: -c: -d: -f:"),
    "date": Program("none", "-u"),
    "diff": Program("trees", "-u -r -q -N -w -b -B -i -U: --brief"),
    "dirname": Program("text"),
    "du": Program("names", "-s -h -k -m -a -c -d: --max-depth="),
    "echo": Program("text"),
    "egrep": _GREP,
    "false": Program("none"),
    "fgrep": _GREP,
    "file": Program("files", "-b --mime-type"),
    "grep": _GREP,
    "head": Program("files", "-# -q -v -n: -c: --lines= --bytes="),
    "jq": Program("script", "-r -c -S", r"(?:\.\w*+|\[[0-9]*\]|[ |]|(?<![\w.])(?:keys|length)\b)+"),
    "ls": Program(
        "names",
        "-# -1 -a -A -l -h -d -F -G -n -p -r -R -S -t -i -s --color --color= --all --group-directories-first",
    ),
    "md5sum": Program("files"),
    "nl": Program("files", "-b: -w:"),
    "od": Program("files", "-c -x"),
    "paste": Program("files", "-s -d:"),
    "pwd": Program("none", "-P"),
    "readlink": Program("names", "-f"),
    "realpath": Program("names"),
    "rev": Program("files"),
    "rg": Program(
        "search",
        f"""{_MATCHING} -S -N -U -u -g: -t: -T: --glob: --type: --color: --hidden --no-heading --no-ignore
        --smart-case --json --files""",
    ),
    "sed": Program("script", "-n -E -r", f"{_SED_COMMAND}(?:; ?{_SED_COMMAND})*"),
    "sha256sum": Program("files"),
    "sort": Program("files", "-b -f -g -h -n -r -s -u -V -k: -t: --reverse --unique --numeric-sort"),
    "stat": Program("names", "-c: --format="),
    "tac": Program("files"),
    "tail": Program("files", "-# -q -v -n: -c: --lines= --bytes="),
    "test": Program("names", "-d -e -f -s"),
    "tr": Program("text"),
    "tree": Program("names", "-a -d -f -L: -I: -P: --dirsfirst --gitignore"),
    "true": Program("none"),
    "uname": Program("none", "-a -m -r -s"),
    "uniq": Program("file", "-c -d -u -i --count"),
    "wc": Program("files", "-l -w -c -m -L --lines --words --bytes"),
    "whoami": Program("none"),
}

GIT = {
    "blame": Program("file", "-w -s -e -L: --date="),
    "branch": Program(
        "none", "-a -r -v --all --list --show-current --merged --no-merged --contains: --sort="
    ),
    "describe": Program("names", "--tags --always --abbrev="),
    "diff": Program("changes", f"{_CHANGES} --cached --staged --quiet --exit-code"),
    "grep": Program("search", _GIT_GREP),
    "log": Program("changes", f"{_COMMITS} {_COMMIT_FILTERS} --graph --reverse --follow"),
    "ls-files": Program("names", "-c -d -m -o -z --cached --modified --others --exclude-standard"),
    "ls-tree": Program("names", "-d -l -r --name-only"),
    "merge-base": Program("names", "--is-ancestor"),
    "reflog": Program("none", "-#"),
    "remote": Program("none", "-v"),
    "rev-list": Program("names", f"{_COMMIT_FILTERS} --count --left-right"),
    "rev-parse": Program(
        "names", "--short --abbrev-ref --verify --show-toplevel --is-inside-work-tree --git-dir"
    ),
    "shortlog": Program("names", f"{_COMMIT_FILTERS} -s -n -e"),
    "show": Program("changes", _COMMITS),
    "stash list": Program("none"),
    "status": Program(
        "names", "-s -b -u= --short --branch --porcelain --porcelain= --untracked-files= --ignored"
    ),
    "tag": Program("none", "-l --list --sort="),
    "worktree list": Program("none"),
}

FIND = {
    **dict.fromkeys(("(", ")", "!", "-not", "-a", "-and", "-o", "-or", "-empty", "-executable"), 0),
    **dict.fromkeys(("-prune", "-print", "-print0", "-ls"), 0),
    **dict.fromkeys(("-name", "-iname", "-path", "-ipath", "-type", "-size", "-mtime", "-mmin"), 1),
    **dict.fromkeys(("-maxdepth", "-mindepth", "-regex", "-iregex", "-perm", "-printf"), 1),
}
"""Maps each word that is allowed in a `find` expression to the number of values that it takes."""

XARGS = ("-0", "-r", "-n1")
AFTER_XARGS = ("cat", "grep", "head", "ls", "tail", "wc")
