"""Short hashes for change detection."""

import hashlib

from msgspec import msgpack


def compute_digest(*values: object) -> int:
    """Return a hash of `values` as a signed 64-bit integer, which SQLite and NumPy can store."""
    return int.from_bytes(hashlib.sha256(msgpack.encode(values)).digest()[:8], signed=True)
