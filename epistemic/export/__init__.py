"""Entries to ARA text."""
