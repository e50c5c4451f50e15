"""The operations on a whole run, which the commands and the web page call.

Start at `launch.py`, which checks a run (`preflight.py`), starts or resumes it, and hands it to `loop.py`.
`steering.py` passes on what a person says meanwhile. `apply.py` and `clean.py` deal with ended runs.
"""
