"""Detects a change to a site's credentials without storing them."""

import hashlib
import json
import os
import secrets
from functools import lru_cache

from crawler.settings import Site

# One in 65,536 guesses matches a checksum this short, so a search cannot single out the secret.
# A changed value is missed with the same probability.
_CHECKSUM_BYTES = 2


def compute_checksum(site: Site) -> str:
    """Return `salt:checksum` for the credentials of `site`, with a new random salt."""
    return _hash_credentials(_serialize_credentials(site), secrets.token_hex(16))


def has_changed_credentials(site: Site, checksum: str) -> bool:
    """Return whether the credentials of `site` differ from those that produced `checksum`.

    Return False if one of the variables is unset, as it may be in the shell that runs `status`.
    """
    if any(variable not in os.environ for variable in site.secret_variables):
        return False
    return _hash_credentials(_serialize_credentials(site), checksum.partition(":")[0]) != checksum


def _serialize_credentials(site: Site) -> bytes:
    """Return the login URL and the current secret values of `site` as canonical JSON."""
    variables_by_scheme = (
        {"": site.auth_env} if site.auth_env else {},
        site.headers_env,
        site.login.fields_env if site.login else {},
    )
    values = [
        {name: os.environ[variable].strip() for name, variable in variables.items()}
        for variables in variables_by_scheme
    ]
    return json.dumps([site.login and site.login.url, values], sort_keys=True).encode()


@lru_cache  # scrypt is slow by design, and the scheduler polls every second
def _hash_credentials(credentials: bytes, salt: str) -> str:
    """Return `salt:checksum`, where the checksum is a truncated scrypt hash of `credentials`."""
    key = hashlib.scrypt(credentials, salt=salt.encode(), n=2**14, r=8, p=1, dklen=_CHECKSUM_BYTES)
    return f"{salt}:{key.hex()}"
