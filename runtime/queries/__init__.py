"""Read-only questions about a run or a plan, which the views ask. Start with `summary.py`.

Only `brief_preview.py` imports the engine, which `status` and the plain preview do not load.
"""
