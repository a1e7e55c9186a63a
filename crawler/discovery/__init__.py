"""Decides which URLs a crawl visits: its scope, its frontier, and sitemaps."""
