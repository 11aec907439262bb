"""Each format of log gives the fields that its specification names."""

import pickle

import pytest

from streamfeat._records.lines import columns_of, json_record, line_parser

WHEN = "Mar  7 13:06:56"
CLIENT = "10.0.0.7 - jo ann [17/May/2015:10:05:03 +0000]"
WHO = ("10.0.0.7", "jo ann", "17/May/2015:10:05:03 +0000")


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        (f"{WHEN} web1 sshd[12]: Failed: twice", (WHEN, "web1", "sshd", "12", "Failed: twice")),
        (f"<34>{WHEN} web1 postfix/smtpd:", (WHEN, "web1", "postfix/smtpd", None, "")),
        (f"{WHEN} web1 last message repeated", (WHEN, "web1", "-", None, "last message repeated")),
        (
            "2024-03-07T13:06:56.5+01:00 ::1 kernel: oom",
            ("2024-03-07T13:06:56.5+01:00", "::1", "kernel", None, "oom"),
        ),
    ],
)
def test_syslog(line, fields):
    names = ("time", "host", "service", "pid", "message")
    assert line_parser("syslog")(line) == dict(zip(names, fields, strict=True))
    assert columns_of("syslog") == names


@pytest.mark.parametrize(
    ("rest", "fields"),
    [
        ('"GET /a?b=1 HTTP/1.1" 200 -', ("GET", "/a?b=1", "HTTP/1.1", "200", "0", None, None)),
        (
            r'"GET /a b HTTP/2" 404 7 "-" "x \"y\"" 0.3',
            ("GET", "/a b", "HTTP/2", "404", "7", "-", r"x \"y\""),
        ),
        (r'"\x16\x03" 400 0 "-" "-"', (None, None, None, "400", "0", "-", "-")),
    ],
)
def test_access(rest, fields):
    names = ("ip", "user", "time", "method", "path", "protocol", "status", "bytes", "referrer", "agent")
    assert line_parser("access")(f"{CLIENT} {rest}") == dict(zip(names, WHO + fields, strict=True))


def test_logfmt():
    record = line_parser("logfmt")(r' a=1 msg="disk \"sda\"\nfull" url=/x?y=2 empty= dir="C:\Users" retry ')
    expected = {"a": "1", "msg": 'disk "sda"\nfull', "url": "/x?y=2", "empty": "", "dir": r"C:\Users"}
    assert record == expected | {"retry": True}


@pytest.mark.parametrize(
    ("form", "line"),
    [
        ("syslog", "    at Main.run(Main.java:3)"),
        ("access", f'{CLIENT} "GET / HTTP/1.1" 200 7 "-" "cut sh'),
        ("logfmt", "plain words"),
        ("logfmt", 'a=1 msg="never closed'),
        ("jsonl", "[1]"),
    ],
)
def test_a_line_of_another_form_is_refused(form, line):
    with pytest.raises(ValueError, match=r"not|must be"):
        line_parser(form)(line)


def test_a_pattern_gives_its_named_groups_and_survives_pickling():
    parse = pickle.loads(pickle.dumps(line_parser(None, r"(\d+) (?P<level>[A-Z]+)( (?P<message>.+))?")))
    assert parse("at 12 WARN") == {"level": "WARN", "message": None}
    with pytest.raises(ValueError, match="does not match"):
        parse("nothing")


@pytest.mark.parametrize(("pattern", "cause"), [("(a", "not a regular expression"), ("a", "no named group")])
def test_a_pattern_that_gives_no_columns_is_refused(pattern, cause):
    with pytest.raises(ValueError, match=cause):
        line_parser(None, pattern)


def test_json_as_python_writes_it():
    assert json_record(b'{"a": -Infinity, "b": "\\ud83d"}') == {"a": float("-inf"), "b": "\ud83d"}
