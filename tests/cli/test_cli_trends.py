"""`trends`, and `--by` with any command."""

import csv
import io
import json
import os
import re
import select

import pytest
from cli_support import (
    LABELLED,
    ROWS,
    json_lines,
    listed,
    posix,
    refusal,
    run,
    scores,
    term_information,
    until,
    written,
)
from scipy.stats import chi2_contingency

NOON = 1_700_006_400
# A line a second from two services in turn. For ten seconds, one says nothing but that its disk fails.
LOG = [
    {
        "t": NOON + second + 0.5,
        "k8s": {"service": ["api", "db"][second % 2]},
        "log": {"message": "disk failing" if second % 2 and 40 <= second < 50 else "request served"},
    }
    for second in range(70)
]
TRENDS = ("trends", "-", "--text", "log.message", "--time", "t", "--recent", "10s")
SHOPS = json_lines(*({"text": text, "label": label, "shop": i % 2} for i, (text, label) in enumerate(ROWS)))


def g(table):
    return pytest.approx(chi2_contingency(table, correction=False, lambda_="log-likelihood")[0])


def test_trends_and_their_stories(tmp_path):
    stdin, score = json_lines(*LOG[:50]), g([[5, 5], [0, 40]])
    assert scores(*TRENDS, "--state", tmp_path / "s", stdin=stdin) == {"disk": score, "failing": score}
    story = [{"feature": ["disk", "failing"], "score": score}]
    assert json.loads(run(*TRENDS, "--groups", "--format", "json", stdin=stdin).out) == story
    assert json.loads(run("show", tmp_path / "s", "--groups", "--format", "json").out) == story
    assert '"disk, failing",' in run(*TRENDS, "--groups", "--format", "csv", stdin=stdin).out
    assert "with a score of 99 or more" in run("show", tmp_path / "s", "--min-score", 99).err


def test_trends_with_nothing_earlier_say_so():
    assert "every document is within --recent 1000" in run("trends", "-", stdin=b"oil\n").err


def test_an_incident_comes_and_goes_for_its_key():
    flags = ("--by", "k8s.service", "--groups", "--min-score", 15, "--every", "10s", "--changes")
    shared = {"key": "db", "feature": ["disk", "failing"], "score": g([[5, 0], [0, 20]])}
    assert written(*TRENDS, *flags, stdin=json_lines(*LOG)) == [
        {"n": 50, "time": "2023-11-15T00:00:50+00:00", "event": "enter"} | shared,
        {"n": 60, "time": "2023-11-15T00:01:00+00:00", "event": "leave"} | shared,
    ]


def test_each_key_has_its_own_ranking_in_every_output(tmp_path):
    flags, state = ("terms", "-", *LABELLED, "--by", "shop"), ("--state", tmp_path / "s")
    expected = {key: pytest.approx(term_information(ROWS[key::2])) for key in (0, 1)}
    assert {line["key"]: listed(line) for line in written(*flags, "--every", 60, stdin=SHOPS)} == expected
    lines = SHOPS.splitlines(keepends=True)
    run(*flags, *state, stdin=b"".join(lines[:25]))
    rows = json.loads(run(*flags, *state, "--format", "json", stdin=b"".join(lines[25:])).out)
    assert {key: {r["feature"]: r["score"] for r in rows if r["key"] == key} for key in (0, 1)} == expected
    table = run("show", tmp_path / "s", "--per-label", "--measure", "chi2", "--format", "csv").out
    assert next(csv.reader(io.StringIO(table))) == ["key", "label", "feature", "score"]
    assert "--by was shop and is now t" in refusal("terms", "-", *LABELLED, *state, "--by", "t")


def test_a_resumed_key_matches_whatever_its_case(tmp_path):
    for name in ("shop", "SHOP"):
        lines = written("terms", "-", "--by", name, "--every", 60, "--state", tmp_path / "s", stdin=SHOPS)
    assert [line["key"] for line in lines] == [0, 1]


def test_a_resumed_alert_takes_another_threshold(tmp_path):
    state = ("--state", tmp_path / "s")
    run(*TRENDS, *state, "--min-score", 1000, stdin=json_lines(*LOG[:45]))
    expected = scores(*TRENDS, "--min-score", 5, stdin=json_lines(*LOG[:50]))
    assert expected and scores(*TRENDS, *state, "--min-score", 5, stdin=json_lines(*LOG[45:50])) == expected


@pytest.mark.parametrize(("flag", "noun"), [("--by", "keys"), ("--label", "labels")])
def test_show_names_a_number_and_its_text_that_are_counted_apart(tmp_path, flag, noun):
    for name, value in (("a", 200), ("b", "200")):
        row = json_lines({"text": "served", "status": value})
        run("terms", "-", flag, "status", "--state", tmp_path / name, stdin=row)
    assert f"the {noun} " not in run("show", tmp_path / "a", tmp_path / "a").err
    assert re.search(f"the {noun} .*'200'.* counted apart", run("show", tmp_path / "a", tmp_path / "b").err)


def test_an_unknown_option_points_to_the_help_of_its_command():
    assert refusal(*TRENDS, "--label", "x").endswith("--label x (see streamfeat trends --help)")


def test_the_key_is_no_column_to_rank():
    rows = json.loads(run("columns", "-", *LABELLED, "--by", "shop", "--format", "json", stdin=SHOPS).out)
    assert [(row["key"], row["feature"]) for row in rows] == [(0, "text"), (1, "text")]


def test_a_flood_is_named_with_its_key():
    rows = ({"text": f"{'flood' * (i % 4 == 1)} w{i}", "shop": "ab"[i % 2]} for i in range(200))
    assert "'flood' (50% of key 'b');" in run("terms", "-", "--by", "shop", stdin=json_lines(*rows)).err


def test_keys_past_the_cap_are_reported():
    done = run("pairs", "-", "--text", "text", "--by", "shop", "--max-keys", 1, stdin=SHOPS)
    assert "59 times to stay within --max-keys 1" in done.err


def test_pictures_have_time_on_the_axis_and_a_section_a_key(tmp_path):
    ranks, bars = tmp_path / "ranks.svg", tmp_path / "bars.svg"
    assert run(*TRENDS, "--groups", "--plot-ranks", ranks, stdin=json_lines(*LOG)).status == 0
    assert all(text in ranks.read_text("utf-8") for text in ("time (UTC)", "2023-Nov-15", "disk, failing"))
    assert run(*TRENDS, "--by", "k8s.service", "--plot", bars, stdin=json_lines(*LOG[:50])).status == 0
    texts = re.findall("<!-- (.*) -->", bars.read_text("utf-8"))
    assert {"db", "disk"} <= set(texts) and "api" not in texts  # in which nothing is unusual


@pytest.fixture
def terminal(started):
    """Starts a command in a terminal of 80 by 24. Gives it, and a test of whether patterns have shown."""
    ours, theirs = os.openpty()
    environment, seen = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}, bytearray()

    def shows(*patterns):
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 1 << 16))
        return all(re.search(pattern, re.sub(rb"\x1b\[[\d;]*m", b"", seen)) for pattern in patterns)

    yield lambda *arguments: (started(*arguments, stdout=theirs, stderr=theirs, env=environment), shows)
    os.close(ours)
    os.close(theirs)


def many_services():
    """Thirty services. At the end the first few change their message, each in more lines than the last."""
    for second in range(60):
        for service in range(30):
            text = (
                "usual"
                if service > 11 or second < 58 - service // 2
                else f"fault{service} in the storage layer"
            )
            yield {
                "t": second,
                "service": f"org.example.platform.backend.components.s{service:02}",
                "text": text,
            }


MANY = ("trends", "-", "--time", "t", "--recent", "10s", "--by", "service", "--groups")


def test_a_chart_shows_the_keys_that_stand_out_on_one_scale(tmp_path):
    done = run(*MANY, "--plot", tmp_path / "bars.svg", stdin=json_lines(*many_services()))
    picture = (tmp_path / "bars.svg").read_text("utf-8")
    assert re.findall(r"\.s(\d+) -->", picture) == ["10", "11", "08", "09", "06", "07", "04", "05"]
    assert picture.count('id="axes_') == 1 and "8 of 12 keys" in picture and "8 of 12 keys" in done.err


@posix
def test_the_live_view_leaves_stories_room_and_counts_the_keys_that_it_hides(terminal):
    process, shows = terminal(*MANY)
    process.stdin.write(json_lines(*many_services()))
    until(
        lambda: shows(rb"components\.s11", rb"fault11, in, layer, storage, the ", rb"3 of 12 keys not shown")
    )


@posix
def test_the_live_view_has_the_time_the_late_rows_and_the_expected_count(terminal):
    process, shows = terminal(*TRENDS, "--window", "45s")
    process.stdin.write(json_lines(*LOG[:50], LOG[0], LOG[20] | {"log": {"message": "disk"}}))
    until(lambda: shows(rb"at 2023-11-15 00:00:49 UTC", rb"1 late", rb"disk +[\d.]+ +5 +0\.3 "))
    process.stdin.close()
    until(lambda: shows() and process.poll() == 0)


def test_show_merges_trends_of_any_threshold_and_says_what_else_differs(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    run(*TRENDS, "--state", first, "--min-score", 5, stdin=json_lines(*LOG[:45]))
    run(*TRENDS, "--state", second, stdin=json_lines(*LOG[45:50]))
    assert scores("show", first, second) == scores(*TRENDS, "--min-score", 5, stdin=json_lines(*LOG[:50]))
    run(*TRENDS, "--by", "k8s.service", "--state", tmp_path / "keyed", stdin=json_lines(*LOG))
    assert "only one of them was learned with --by" in refusal("show", first, tmp_path / "keyed")
    run("pairs", "-", "--state", tmp_path / "pairs", stdin=b"disk failing")
    assert "one holds trends, and the other pairs" in refusal("show", first, tmp_path / "pairs")


def outage(start, end):
    """A line a second from each of two services. One fails from minute 20 to 25."""
    for t in range(start * 60, end * 60):
        yield {"t": t, "service": "web", "text": "page shown"}
        yield {"t": t, "service": "db", "text": "disk \x9b[bold]full" if 1200 <= t < 1500 else "row stored"}


ALERTS = ("alerts", "-", "--time", "t", "--by", "service")


def test_show_lists_the_incidents_that_are_open(tmp_path):
    state = ("--state", tmp_path / "s")
    [opened] = written(*ALERTS, *state, stdin=json_lines(*outage(0, 25)))
    assert (opened["event"], opened["key"]) == ("open", "db") and written("show", state[1]) == [opened]
    assert "alerts are no ranking" in refusal("show", state[1], "-k", 3)
    [closed] = written("alerts", "-", *state, "--min-count", 20, stdin=json_lines(*outage(25, 50)))
    assert (closed["event"], closed["id"]) == ("close", opened["id"]) and written("show", state[1]) == []


def test_no_alert_is_explained():
    done = run(*ALERTS, stdin=json_lines(*outage(19, 25)))
    assert (done.status, done.out) == (0, "") and "no alert; the first three times --recent 5m" in done.err


@posix
def test_a_terminal_gets_alerts_in_words_above_the_open_incidents(terminal):
    process, shows = terminal(*ALERTS)
    process.stdin.write(json_lines(*outage(0, 23)))
    until(lambda: shows(rb"00:21:00 open  surge in db: ", rb"1 open incident", rb"disk \\x9b\[bold\]full"))
