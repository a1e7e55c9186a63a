"""Indexing into OpenSearch, as an alternative to the local index."""
