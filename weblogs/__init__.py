"""Web usage mining: groups access log requests into sessions, and clusters those into profiles."""
