"""Extracts text, sections, metadata and navigation from HTML."""
