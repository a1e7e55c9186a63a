"""Crawls sites and directories into the page store."""
