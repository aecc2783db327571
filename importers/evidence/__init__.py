"""Reads evidence (files, folders of runs and experiment trackers) as tables whose rows know their place.

`file_discovery` finds the files, `file_formats` opens one, and `table_selection` picks the tables that have
a clause's columns.
"""
