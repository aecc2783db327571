"""Runs the falsifiers of claims over evidence."""
