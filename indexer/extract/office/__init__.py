"""Readers for Word, PowerPoint, Excel and OpenDocument files. They need the `office` extra."""
