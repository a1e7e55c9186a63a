"""Detects how each URL has changed since the last crawl, and applies that to the page store."""
