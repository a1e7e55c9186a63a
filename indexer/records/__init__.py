"""Adds rows to the page store as records, and decides which stored records they replace."""
