import json

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.weblogs.synthetic_logs import generate_log_lines, generate_sessions
from weblogs.reading import read_logs
from weblogs.sampling import SAMPLE_SIZE, cluster_sessions
from weblogs.sessions import build_sessions

BARE_LINE = '1.1.1.1 - - [01/Mar/2020:12:00:00 +0000] "GET /a HTTP/1.0" 200 9'


def write_log(directory, paths_of_sessions):
    (directory / "access.log").write_text("".join(generate_log_lines(paths_of_sessions)))
    return directory / "access.log"


@pytest.mark.parametrize(("seed", "size"), [(0, 1000), (1, 3 * SAMPLE_SIZE), (2, 10 * SAMPLE_SIZE)])
def test_known_profiles_are_recovered_from_half_random_sessions(collection, tmp_path, seed, size):
    labeled_sessions = list(generate_sessions(size, seed=seed))
    log = write_log(tmp_path, [paths for _, paths in labeled_sessions])
    sessions = build_sessions(*read_logs([log], lambda *progress: None), 2700)
    pages = np.split(
        np.array(sessions.urls)[sessions.visited.indices], sessions.visited.indptr[1:-1]
    )
    cluster_by_session = dict(
        zip(map(frozenset, pages), cluster_sessions(sessions, robust=True).clusters, strict=True)
    )
    true_labels, predicted_labels = np.array(
        [(label, cluster_by_session[frozenset(paths)]) for label, paths in labeled_sessions]
    ).T
    assert (
        adjusted_rand_score(true_labels[true_labels >= 0], predicted_labels[true_labels >= 0])
        >= 0.9
    )

    strong = [profile for profile in collection.profiles([log]).profiles if not profile.spurious]
    assert len(strong) == 8
    assert all(sum(url.weight > 0.4 for url in profile.urls) == 6 for profile in strong)


def test_a_profile_weighs_each_url_by_its_share_of_the_sessions(collection, tmp_path):
    log = write_log(tmp_path, [["/a", "/b"]] * 30 + [["/a"]] * 10 + [["/x"]] * 20 + [["/y"]] * 5)
    report = collection.profiles([log])
    first, second, small = report.profiles
    assert [(url.url, url.weight) for url in first.urls] == [("/a", 1), ("/b", 0.75)]
    assert (first.size, first.inter_distance, second.intra_distance) == (40, 1, 0)
    assert first.intra_distance == round(2 * 30 * 10 * (1 - 0.5**0.5) ** 2 / (40 * 39), 3)
    assert [first.spurious, second.spurious, small.spurious] == [False, False, True]
    (pair,) = report.associations
    assert (pair.urls, pair.sessions, pair.lift) == (("/a", "/b"), 30, 1.6)


@pytest.mark.parametrize("algorithm", ["rfc-mde", "nerf"])
@pytest.mark.parametrize("sessions", [[["/"]], [["/"]] * 50])
def test_tiny_and_uniform_logs_get_a_valid_report(collection, tmp_path, algorithm, sessions):
    report = collection.profiles([write_log(tmp_path, sessions)], algorithm=algorithm)
    assert report.sessions == sum(profile.size for profile in report.profiles) == len(sessions)


@pytest.mark.parametrize("log", ["", "".join(generate_log_lines([["/a.css"]]))])
def test_a_log_without_page_views_is_rejected_and_keeps_the_saved_report(
    run_subprocess, tmp_path, log
):
    assert "name no user agent" in run_subprocess("profiles", "-", input=BARE_LINE).stdout
    saved = (tmp_path / "data" / "profiles.json").read_bytes()
    assert "no page views" in run_subprocess("profiles", "-", input=log).stderr
    assert (tmp_path / "data" / "profiles.json").read_bytes() == saved


def test_the_command_reads_standard_input_and_stores_no_client_address(run_subprocess, tmp_path):
    log = "".join(generate_log_lines([["/a", "/b"]] * 20, asset_count=1))
    json_output = run_subprocess("profiles", "-", "--json", input=log).stdout
    assert (json.loads(json_output)["sessions"], json.loads(json_output)["skipped"]) == (
        20,
        {"asset": 40},
    )
    assert (
        json.loads(run_subprocess("profiles", "-", "--gap", "0.1", "--json", input=log).stdout)[
            "sessions"
        ]
        == 40
    )
    table = run_subprocess("profiles", "-", input=log).stdout
    assert "1.00  /b" in table
    assert "10.0.0." not in json_output + table + (tmp_path / "data" / "profiles.json").read_text()


def compute_profiles(collection, directory, sessions, prefix=""):
    """Return the size and the URLs, without `prefix`, of each non-spurious profile."""
    profiles = collection.profiles([write_log(directory, sessions)]).profiles
    return [
        (profile.size, [entry.url.removeprefix(prefix) for entry in profile.urls])
        for profile in profiles
        if not profile.spurious
    ]


@pytest.mark.parametrize("prefix", ["/docs/2.4/en", "/wiki"])
def test_a_prefix_of_all_paths_does_not_change_the_profiles(collection, tmp_path, prefix):
    sessions = [paths for _, paths in generate_sessions(400)]
    expected = compute_profiles(collection, tmp_path, sessions)
    prefixed = [[prefix + path for path in paths] for paths in sessions]
    assert len(expected) == 8
    assert compute_profiles(collection, tmp_path, prefixed, prefix) == expected


def test_a_few_paths_outside_the_prefix_do_not_merge_the_profiles(collection, tmp_path):
    sessions = [[f"/docs/2.4/en{path}" for path in paths] for _, paths in generate_sessions(400)]
    assert len(compute_profiles(collection, tmp_path, [*sessions, *[["/"], ["/about"]] * 5])) == 8
