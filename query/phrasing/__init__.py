"""Reads a question in a person's own words as a query, by a table of phrasings."""
