"""Searches an index in OpenSearch."""
