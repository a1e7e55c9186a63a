"""Embeddings of pages and queries, for semantic mode."""
