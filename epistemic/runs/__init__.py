"""Runs experiments, logs where their results came from, and repeats them."""
