"""Text analysis: tokenization, language detection, stemming and stop words."""
