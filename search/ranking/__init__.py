"""Matches, scores and reranks pages."""
