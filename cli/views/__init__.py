"""What the commands show, built as data so that a terminal, Markdown and the web page can each draw it.

Start at `page.py`, which defines the blocks that a page is made of. `report.py` and `status.py` are the main
views. A view prints nothing itself.
"""
