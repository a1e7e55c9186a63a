"""Fuzzy clustering, cluster labeling and clustering metrics on precomputed similarity matrices.

Shapes are written as in scikit-learn. An item is a data point (a search result, a page or a
session), and "sample" always means a subset of the items. A cluster id is a cluster's index, or -1
for an outlier. A label is a cluster's display name.
"""
