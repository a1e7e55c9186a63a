import json
import os
import socket
from urllib.request import urlopen

import pytest

RECORDS = "id,title,text\n1,Big cats,A jaguar hunts\n2,Fast cars,A jaguar races\n"


def assert_one_line(result, *fragments):
    assert result.returncode != 0
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    assert all(fragment in result.stderr for fragment in fragments), result.stderr


@pytest.fixture
def run_on_sample(run, sample, tmp_path):
    (tmp_path / "config.yaml").write_text(f"data_dir: {sample.folder / 'data'}")
    return run


@pytest.mark.parametrize("algorithm", ["hybrid", "asm", "rfc-mde"])
def test_mouse_separates_the_animal_from_the_device(run_on_sample, algorithm):
    response = json.loads(
        run_on_sample("search", "mouse", "--algorithm", algorithm, "--json").stdout
    )
    senses = [
        {response["results"][member["index"]]["url"].split("/")[4] for member in cluster["members"]}
        for cluster in response["clusters"]
    ]
    senses_without_laboratory = [cluster_senses - {"laboratory"} for cluster_senses in senses]
    assert {"animal"} in senses_without_laboratory and {"computer"} in senses_without_laboratory
    assert not any({"animal", "computer"} <= cluster_senses for cluster_senses in senses)


def test_search_compare_and_status_print_human_readable_output(run_on_sample, sample):
    assert "Monty Python (8)" in run_on_sample("search", "python").stdout
    assert "asm / rfc-mde" in run_on_sample("compare", "python").stdout
    assert f"{sample.url}: 146 pages" in run_on_sample("status").stdout


def test_compare_gives_every_algorithm_and_every_pair(run_on_sample):
    comparison = json.loads(run_on_sample("compare", "jaguar", "--json").stdout)
    assert {"asm", "rfc-mde", "nerf", "kmeans"} < {run["algorithm"] for run in comparison["runs"]}
    assert len(comparison["agreement"]) == 10


def test_the_demo_serves_its_crawled_sample(serving, tmp_path, monkeypatch):
    # The "error" filter would silence the warning about forking a multi-threaded process.
    monkeypatch.setenv("PYTHONWARNINGS", os.environ["PYTHONWARNINGS"].replace("error", "default"))
    monkeypatch.setenv("BROWSER", "true")
    with serving(tmp_path, "demo") as demo:
        assert b"?q=jaguar" in urlopen(demo.url).read()
        first = json.load(urlopen(f"{demo.url}api/search?q=jaguar"))["results"][0]
        assert b"aguar" in urlopen(first["url"]).read()
    assert demo.process.returncode == 0
    assert not list(tmp_path.iterdir())


def test_added_records_are_counted_and_found(run_subprocess, tmp_path):
    (tmp_path / "a.csv").write_text(RECORDS + "3,,\n")
    added = run_subprocess("add", "a.csv")
    assert added.stderr == "Skipped a.csv, line 4: no title and no text\n"
    assert json.loads(run_subprocess("status", "--json").stdout)["pages"] == 2
    assert (
        json.loads(run_subprocess("search", "hunting", "--json").stdout)["results"][0]["id"] == "1"
    )


def test_a_query_may_have_words_that_start_with_a_dash(run_subprocess, tmp_path):
    (tmp_path / "a.csv").write_text(RECORDS + "2,Fast cars,A jaguar races\n")
    assert "1 repeated an earlier row" in run_subprocess("add", "a.csv").stdout
    assert json.loads(run_subprocess("search", "jaguar", "-hunts", "--json").stdout)["total"] == 1


def test_a_file_is_clustered_without_an_index(run, tmp_path):
    titles = ["big cat fur", "big cat prey", "fast car engine", "fast car wheels", "jam"]
    (tmp_path / "r.json").write_text(json.dumps([{"title": title} for title in titles]))
    result = json.loads(run("cluster", "r.json", "--json").stdout)
    assert sorted(cluster["label"] for cluster in result["clusters"]) == ["Big cat", "Fast car"]
    assert result["other"] == [4]
    assert not (tmp_path / "data").exists()


def test_control_characters_in_a_page_are_not_printed(run_subprocess, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([{"title": "evil \x1b]0;x\x07 page"}]))
    run_subprocess("add", "a.json")
    assert "evil  ]0;x  page" in run_subprocess("search", "evil").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "x"], "Nothing is indexed"),
        (["search", "x", "--limit", "100000"], "2,000"),
        (["search", "x", "--algorithm", "lingo"], "Unknown algorithm"),
        (["search"], "QUERY"),
        (["search", "x", "--jsno"], "No such option --jsno"),
        (["add", "x", "--encoding", "hex"], "not a text encoding"),
        (["crawl"], "no site to crawl"),
        (["crawl", "ftp://127.0.0.1/"], "not an http"),
        (["add", "missing.csv"], "Cannot read missing.csv"),
        (["--config", "missing.yaml", "status"], "Cannot read missing.yaml"),
    ],
)
def test_a_failure_is_one_line_that_names_the_cause(run, arguments, cause):
    assert_one_line(run(*arguments), cause)


def test_a_mistyped_config_key_is_named(run, tmp_path):
    (tmp_path / "config.yaml").write_text("sites:\n  - url: localhost\n    dealy: 1\n")
    assert_one_line(run("status"), "`dealy`", "sites[0]", "Did you mean `delay`?")


def test_a_busy_port_is_named(run_subprocess):
    with socket.create_server(("127.0.0.1", 0)) as busy_socket:
        port = busy_socket.getsockname()[1]
        assert_one_line(run_subprocess("serve", "--port", port), str(port), "in use")


def test_an_unreachable_seed_is_named(run_subprocess):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        assert_one_line(run_subprocess("crawl", url), url)
