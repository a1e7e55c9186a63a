import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weblogs.line_formats import LineParser, UnreadableLineError
from weblogs.reading import LogError, read_logs
from weblogs.sessions import build_sessions

NOON_TIMESTAMP = 1583064000  # 1 March 2020, in UTC


def make_log_line(
    client="1.1.1.1", time="01/Mar/2020:12:00:00", request="GET /a", status=200, rest=""
):
    return f'{client} - - [{time} +0000] "{request} HTTP/1.1" {status} 9{rest}\n'


@pytest.fixture
def read_sessions(tmp_path):
    """Return a function from file contents to (sessions as sorted URL lists, skipped counts)."""

    def read_contents(*contents):
        paths = [tmp_path / str(number) for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        views, pages = read_logs(paths, lambda *progress: None)
        sessions = build_sessions(views, pages, 45 * 60)
        rows = [[sessions.urls[n] for n in row.nonzero()[0]] for row in sessions.visited.toarray()]
        expanded_rows = [
            row for row, count in zip(rows, sessions.counts, strict=True) for _ in range(count)
        ]
        return sorted(expanded_rows), dict(views.skipped)

    return read_contents


W3C_HEADER = (
    "#Version: 1.0\n#Fields: date time c-ip cs-method cs-uri-stem sc-status cs(User-Agent)\n"
)
CADDY_REQUEST = {
    "client_ip": "1.1.1.1",
    "method": "GET",
    "uri": "/a",
    "headers": {"User-Agent": ["Fox"]},
}


@pytest.mark.parametrize(
    "text",
    [
        '1.1.1.1 - jo [01/Mar/2020:13:00:00 +0100] "GET /a HTTP/1.0" 200 - "-" "Fox"',
        'example.org:80 1.1.1.1 - - [01/MAR/2020:07:00:00 -0500] "GET /a" 200 9 "-" "Fox"\r',
        '1.1.1.1 - - [2020-03-01T12:00:00+00:00] "GET /a HTTP/2.0" 200 9 "x\\"y" "Fox" 0.003',
        json.dumps({"ts": NOON_TIMESTAMP + 0.0, "status": 200, "request": CADDY_REQUEST}),
        json.dumps(
            {"remote_addr": "1.1.1.1", "time_local": "01/Mar/2020:12:00:00 +0000", "status": "200"}
            | {"request": "GET /a HTTP/1.1", "http_user_agent": "Fox"}
        ),
        json.dumps(
            {"ClientHost": "1.1.1.1", "StartUTC": "2020-03-01T12:00:00.000000000Z"}
            | {"RequestPath": "/a", "DownstreamStatus": 200, "request_User-Agent": "Fox"}
        ),
        json.dumps(
            {"ip": "1.1.1.1", "timestamp": NOON_TIMESTAMP * 1000, "path": "/a", "agent": "Fox"}
        ),
        W3C_HEADER + '2020-03-01 12:00:00 "1.1.1.1" GET /a 200 Fox',
        W3C_HEADER + "2020-03-01\t12:00:00\t1.1.1.1\tGET\t/a\t200\tFox",
    ],
)
def test_every_format_gives_the_same_request(text):
    *_, (client, _, time, method, _, target, status, agent) = map(LineParser(), text.split("\n"))
    assert (client, time, method, target, status, agent) == (
        "1.1.1.1",
        NOON_TIMESTAMP,
        "GET",
        "/a",
        200,
        "Fox",
    )


def test_english_months_are_read_under_a_german_locale(run, tmp_path, monkeypatch):
    (tmp_path / "a.log").write_text(make_log_line() + make_log_line(time="01/Oct/2020:12:00:00"))
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    assert json.loads(run("profiles", "a.log", "--json").stdout)["sessions"] == 2


def test_the_forwarded_address_identifies_the_visitor(read_sessions):
    forwarded = ["8.8.8.8", "8.8.8.8, 10.0.0.2", "2001:db8::1", "-"]
    log = "".join(
        make_log_line("10.0.0.1", request=f"GET /{n}", rest=f' "-" "Fox" "{visitor}"')
        for n, visitor in enumerate(forwarded)
    )
    log += make_log_line("8.8.8.8, 10.0.0.2", request="GET /4")
    assert read_sessions(log)[0] == [["/0", "/1", "/4"], ["/2"], ["/3"]]


def test_a_session_ends_at_a_gap_and_not_at_midnight(read_sessions):
    times = ["01/Mar/2020:23:59:00", "02/Mar/2020:00:01:00", "02/Mar/2020:10:01:00"]
    log = "".join(make_log_line(time=time, request=f"GET /{n}") for n, time in enumerate(times))
    assert read_sessions(log)[0] == [["/0", "/1"], ["/2"]]


def test_rotated_gzipped_and_repeated_files_equal_one_clean_file(read_sessions):
    old = make_log_line() + make_log_line("2.2.2.2") + make_log_line(status=404)
    new = make_log_line(time="01/Mar/2020:12:30:00", request="GET /b")
    assert read_sessions(new, gzip.compress(old.encode()), old) == read_sessions(old + new)


@pytest.mark.parametrize("ending", ["\r\n", "\r", "\n\n"])
def test_all_line_endings_are_accepted(read_sessions, ending):
    log = make_log_line() + make_log_line("2.2.2.2")
    assert read_sessions(log.replace("\n", ending)) == read_sessions(log)


def test_assets_bots_errors_and_non_get_requests_are_skipped(read_sessions):
    log = [
        make_log_line(request="GET /contact"),
        make_log_line(request="GET /contact/index.html?email=jo@example.org"),
        make_log_line(request="GET /app.css?v=2"),
        make_log_line(request="POST /form"),
        make_log_line(status=500),
        make_log_line(rest=' "-" "Mozilla/5.0 (compatible; Googlebot/2.1)"'),
        make_log_line(rest=' "-" "Mozilla/5.0 (Linux; Android 9; CUBOT P30)"'),
    ]
    skipped = {"asset": 1, "not GET": 1, "error": 1, "bot": 1}
    assert read_sessions("".join(log)) == ([["/a", "/contact"]], skipped)


def test_bad_lines_are_counted_under_a_reason_and_the_rest_is_read(read_sessions):
    timeout = '1.1.1.1 - - [01/Mar/2020:12:00:00 +0000] "-" 408 -\n'
    log = (
        timeout
        + make_log_line(time="41/Mar/2020:12:00:00")
        + "x" * 9_000_000
        + "\n"
        + make_log_line()
        + make_log_line()[:40]
    )
    skipped = {"error": 1, "unreadable time": 1, "too long": 1, "unknown format": 2}
    assert read_sessions(b"\xff\x00\xfe\n" + log.encode()) == ([["/a"]], skipped)


@pytest.mark.parametrize("missing_bytes", [3, 30])
def test_a_truncated_gzip_file_is_read_to_its_end_and_reported(
    read_sessions, caplog, missing_bytes
):
    log = "".join(make_log_line(f"1.1.{n}.1") for n in range(200))
    sessions, skipped = read_sessions(gzip.compress(log.encode())[:-missing_bytes])
    assert len(sessions) == 200 if missing_bytes == 3 else 100 < len(sessions) < 200
    assert skipped == {"truncated file": 1}
    assert f"0 is truncated. Only its first {len(sessions)} lines were read." in caplog.text


def test_the_command_names_the_truncated_file(run, tmp_path):
    compressed = gzip.compress("".join(make_log_line(f"1.1.{n}.1") for n in range(200)).encode())
    (tmp_path / "a.log").write_text(make_log_line())
    (tmp_path / "a.log.1.gz").write_bytes(compressed[:-30])
    (tmp_path / "header.gz").write_bytes(compressed[:12])
    result = run("profiles", "a.log", "a.log.1.gz")
    assert "a.log.1.gz is truncated" in result.stderr
    assert "1 truncated file" in result.stdout
    result = run("profiles", "header.gz")
    assert (result.returncode, "access log: truncated file" in result.stderr) == (1, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_byte_order_mark_selects_the_encoding(read_sessions, encoding, compress):
    parts = [
        make_log_line(request="GET /café"),
        W3C_HEADER + "2020-03-01 12:00:00 1.1.1.1 GET /b 200 Fox\r\n",
    ]
    content = "".join(f"\ufeff{part}" for part in parts).encode(encoding)
    assert read_sessions(compress(content)) == ([["/b", "/café"]], {})


def test_equal_paths_on_different_hosts_are_distinct(read_sessions):
    log = (
        "a.org " + make_log_line() + "www.a.org " + make_log_line() + "b.org:443 " + make_log_line()
    )
    assert read_sessions(log)[0] == [["a.org/a", "b.org/a"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Dear diary", "unknown format"),
        ("#Fields: date c-ip\n2020-03-01 1.1.1.1", "no date and time"),
    ],
)
def test_a_file_with_no_valid_line_is_rejected_with_the_cause(read_sessions, text, cause):
    with pytest.raises(LogError, match=cause):
        read_sessions(text)


VALID_LINES = [
    make_log_line(rest=' "-" "Fox" "8.8.8.8"'),
    json.dumps({"ts": NOON_TIMESTAMP, "status": 200, "request": CADDY_REQUEST}),
]


@settings(max_examples=500)
@given(
    st.sampled_from(VALID_LINES), st.integers(0, 130), st.integers(0, 9), st.text('"[]{}:,. 9²\\e-')
)
def test_a_corrupted_line_is_parsed_or_rejected_with_a_reason(
    line, index, deleted_count, inserted_text
):
    try:
        request = LineParser()(line[:index] + inserted_text + line[index + deleted_count :])
    except UnreadableLineError as reason:
        assert str(reason)
    else:
        assert request is None or isinstance(request[2], float)


@pytest.mark.parametrize("start", ["1.1.1.1 - Jo Smith", "a.org 1.1.1.1 - Jo van der Smith"])
def test_a_user_name_may_have_spaces(start):
    request = LineParser()(make_log_line().replace("1.1.1.1 - -", start))
    assert (request[0], request[4]) == ("1.1.1.1", "a.org" if "org" in start else "")


@pytest.mark.parametrize("address", ["2.2.2.2:{}", "[2001:db8::1]:{}"])
def test_a_forwarded_address_is_one_visitor_whatever_its_port(read_sessions, address):
    common = [
        make_log_line(request=f"GET /{n}", rest=f' "-" "Fox" "{address.format(5000 + n)}"')
        for n in (1, 2)
    ]
    fields = {"client_ip": "1.1.1.1", "ts": NOON_TIMESTAMP}
    as_json = [
        json.dumps(fields | {"uri": f"/{n}", "xff": address.format(n)}) + "\n" for n in (3, 4)
    ]
    assert read_sessions("".join(common + as_json))[0] == [["/1", "/2", "/3", "/4"]]


@pytest.mark.parametrize("upstream", ['ua="10.0.0.5:8080"', "127.0.0.1:9000"])
def test_an_upstream_address_is_not_parsed_as_forwarded_for(upstream):
    assert LineParser()(make_log_line(rest=f' "-" "Fox" "-" {upstream}'))[:2] == ("1.1.1.1", "")
