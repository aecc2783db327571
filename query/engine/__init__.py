"""Checks a query against a store, compiles it to SQL and gives the answer."""
