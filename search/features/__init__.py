"""Feature extraction for clustering: the results' similarity matrix and label candidates.

A section is a node of a site's outline. A list is a page that lists others, such as a tag page.
"""
