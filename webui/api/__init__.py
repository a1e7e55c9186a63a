"""The JSON and CSV API, and its OpenAPI description."""
