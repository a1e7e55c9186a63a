"""Scrapy downloader middlewares, one per module. `crawler.scrapy_settings` sets their order."""
