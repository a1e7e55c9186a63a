"""Serialization of BLOB columns: MessagePack, compressed with Zstandard for large values."""

from compression import zstd

from msgspec import DecodeError, msgpack

from indexer.util.errors import FormicaryError

_COMPRESSION_LEVEL = 1  # higher levels save 10% of the space, but slow down crawls
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no MessagePack map or array starts with these bytes

pack_value = msgpack.encode


def pack_compressed(value: object) -> bytes:
    return zstd.compress(pack_value(value), _COMPRESSION_LEVEL)


def unpack_value[T](blob: bytes, value_type: type[T]) -> T:
    """Decode `blob`, compressed or not, as `value_type`.

    Raise FormicaryError if it is corrupt. SQLite has no checksums, so corruption may first be
    detected here.
    """
    try:
        return msgpack.decode(
            zstd.decompress(blob) if blob[:4] == _ZSTD_MAGIC else blob, type=value_type
        )
    except (DecodeError, UnicodeError, zstd.ZstdError) as error:
        raise FormicaryError(f"The page store is damaged: {error}.") from error
