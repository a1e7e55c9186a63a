"""Utilities that every package above the indexer shares."""
