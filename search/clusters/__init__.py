"""Clustering of search results into a tree of labeled clusters.

A position is a result's index in the ranking, and a cluster id is a cluster's index or -1.
"""
