"""The `quality-gate` command: checks the repository's gates on the working tree, with no agent.

Start at `check_quality` in `verdict.py`. It picks the gates (`selection.py`) for a mode and a profile
(`policy.py`), and has the engine run them (`measuring.py`). No run is left on record.
"""
