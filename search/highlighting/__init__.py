"""Selects the passages of each result, and highlights the query's terms in them."""
