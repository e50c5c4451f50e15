"""Tests a user's specs with the real engine and real git, but scripted agents, commands and people.

Start at `play.py`. `scenario.py` loads the scenarios, `script.py` puts the script into the plan, and
`expectations.py` compares the finished run with what the scenario expects.
"""
