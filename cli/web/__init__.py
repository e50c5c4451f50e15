"""The web page of `orchestrate ui`. It reads the same specs and journals as the terminal's commands.

Start at `app.py`, which lists the routes. `guard.py` checks every request, and `static/main.js` is the entry
point in the browser.
"""
