# Every key is optional, and paths are relative to this file. docs/configuration.md lists them all.

# Where the pages and the index are kept.
data_dir: data

# The sites to crawl. A crawl stays on each URL's host, port and directory.
sites:
#  - url: https://docs.example.org/
#    recrawl: 1d    # how often `serve` recrawls it
#    delay: 0.5     # least seconds between requests to it

index:
  weighting: pivoted   # or tfidf, or bm25
