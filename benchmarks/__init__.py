"""Benchmarks, each run as `python -m benchmarks.NAME`. docs/benchmarks.md has their figures."""

import os

# Limit BLAS to one thread, as the CLI does. This must precede the import of NumPy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
