"""The search backends: the local index and OpenSearch, behind one interface."""
