"""The `orchestrate` command, its terminal views and its web page.

Start at `main.py`, which finds a command in `commands/`. A command calls the compiler or the runtime, builds
a page with `views/`, and prints it with `terminal/`. No rule of a run lives here.

Throughout this package, an import inside a function is there to keep start-up fast.
"""
