"""What Teamwright knows about each language, so that no other code has to.

Start with `ecosystem.py`, which lists what a language can declare, and `languages/go.py`, a whole example.
To add a language, write one module in `languages/` and add its name to `table.py`.

The modules in `toolkit/` are for languages to use. The other modules here answer one question each for all
languages together, such as "which commands does this repository have?".

The engine imports this package, so nothing here starts a process.
"""
