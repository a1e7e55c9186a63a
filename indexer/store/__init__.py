"""The page store, which is the system of record. All of its SQL is in this package."""
