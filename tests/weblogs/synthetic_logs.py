"""Generates an access log that has known profiles among random sessions."""

import random
from datetime import UTC, datetime, timedelta

AGENT = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"


def generate_sessions(session_count, profile_count=8, noise_share=0.5, seed=0):
    """Yield (profile index, paths) for each session. The index is -1 for a random session."""
    rng = random.Random(seed)
    site = [f"/s{a}/t{b}/p{c}.html" for a in range(12) for b in range(6) for c in range(10)]
    # Half of the profiles are confined to one directory, and the others span the site.
    profile_paths = [
        rng.sample(site[60 * n : 60 * n + 10] if n % 2 else site, 6) for n in range(profile_count)
    ]
    for _ in range(session_count):
        if rng.random() < noise_share:
            yield -1, rng.sample(site, rng.randint(1, 8))
        else:
            profile = rng.randrange(profile_count)
            random_paths = rng.sample(site, rng.randint(0, 1))
            yield profile, rng.sample(profile_paths[profile], rng.randint(3, 6)) + random_paths


def generate_log_lines(paths_of_sessions, asset_count=0):
    """Yield the log lines of the sessions, with `asset_count` asset requests after each page."""
    for session_index, paths in enumerate(paths_of_sessions):
        client = f"10.{session_index >> 16}.{session_index >> 8 & 255}.{session_index & 255}"
        for step, path in enumerate(paths):
            timestamp = datetime(2020, 3, 1, tzinfo=UTC) + timedelta(
                seconds=3 * session_index + 20 * step
            )
            for target in (path, *(f"/static/{n}.png" for n in range(asset_count))):
                yield (
                    f'{client} - - [{timestamp:%d/Mar/%Y:%H:%M:%S} +0000] "GET {target} HTTP/1.1" '
                    f'200 5120 "https://example.org/" "{AGENT}"\n'
                )
