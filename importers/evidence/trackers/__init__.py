"""Readers for experiment trackers. Each yields `Run`s, which `run_tables` turns into tables."""
