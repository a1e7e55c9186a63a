"""Reads files of records: CSV, workbooks, JSON and bibliographic exports."""
