"""Carries out one job on this machine: an agent, a command or a check. All that comes back is masked."""
