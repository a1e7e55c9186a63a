"""The topic tree of a whole collection. Every page is in one topic at each level."""
