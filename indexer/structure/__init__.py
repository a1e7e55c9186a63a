"""Site structure analysis: anchor text, PageRank, outline, boilerplate and near duplicates."""
