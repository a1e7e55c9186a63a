"""The inverted index: memory-mapped arrays that both ranking and Whoosh read.

docs/index-format.md describes the files.
"""
