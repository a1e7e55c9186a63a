"""Content extraction, text analysis, the page store and the search index."""
