"""Extracts text and metadata from the bytes of each supported format."""
