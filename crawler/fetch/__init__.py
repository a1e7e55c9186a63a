"""The HTTP client of a crawl, its renderer, and the helpers that the middlewares share."""
