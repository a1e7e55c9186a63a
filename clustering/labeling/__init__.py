"""Cluster labeling, from the phrases and the site sections that a cluster's members share."""
