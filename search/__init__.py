"""Turns a query into ranked, highlighted and clustered results. Start at `search.pipeline`."""
