"""A small model-written site about ambiguous words, for `formicary demo` to crawl."""
