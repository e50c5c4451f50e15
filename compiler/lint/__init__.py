"""Finds the mistakes in specs: the driver, and the rules that it runs."""
