"""Algorithms that partition a distance matrix: ASM, RFC-MDE and their baselines."""
