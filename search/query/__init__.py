"""Parses, corrects, expands and completes query strings."""
