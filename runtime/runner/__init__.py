"""Carries out one job on this machine: an agent, a command, a check, a merge or a publish.

Start with `JobRunner.perform` in job_runner.py. Every outcome that it returns has its secrets masked.
"""
