"""Everything that reads from or writes to a terminal.

Start at `output.py`, through which commands print. `drawing.py` turns a page into lines, `progress.py`
follows a live run, and `prompt.py` asks its questions.
"""
