"""The Claude Code hook that approves shell commands which only read the project, so the user is not asked.

Start at `read_only.py`. `programs.py` is the allow-list. A check that cannot prove a command safe raises
`NotProvablySafe`, and Claude Code then asks as usual.
"""
