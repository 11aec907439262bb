"""The sink and its directory, driven as Quix drives them, without a broker."""

import datetime as dt
import decimal
import json
import os
import pickle
import random
import shutil
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from engine_data import assert_holds, records, selector
from quix import needs_quix
from sklearn.metrics import mutual_info_score

import streamfeat
from streamfeat.engines import kafka

ROWS = records(300)
FIXTURE = Path(__file__).parents[1] / "released" / "v1" / "kafka"


@pytest.fixture
def sink(tmp_path):
    """Makes the sink of one more worker on the same directory."""
    needs_quix()
    return lambda estimator=None, **fields: kafka.Sink(
        estimator or selector(), tmp_path, label="label", **fields
    )


def deliver(sink, values, first=0, partition=0, flush=True):
    for offset, value in enumerate(values, first):
        raw = json.dumps(value).encode() if isinstance(value, dict) else value
        sink.add(raw, None, 1000 * offset, [], "mail", partition, offset)
    if flush:
        sink.flush()


def files(directory, partition=0):
    return sorted(path.name for path in (directory / "partitions" / f"mail-{partition}").iterdir())


def test_partitions_merge_and_only_the_newest_checkpoint_stays(sink, tmp_path):
    first, second = sink(), sink()
    assert (kafka.read(tmp_path).n, kafka.progress(tmp_path)) == (0, [])
    deliver(first, ROWS[:50])
    deliver(first, ROWS[50:100], 50)
    deliver(second, ROWS[100:], partition=10)
    assert_holds(kafka.read(tmp_path), ROWS)
    assert kafka.progress(tmp_path) == [("mail", 0, 100, 0), ("mail", 10, 200, 0)]
    assert files(tmp_path) == ["00000000000000000100-0.sf"]


@pytest.mark.parametrize("seed", range(5))
def test_any_interleaving_of_owners_and_replays_holds_each_message_once(sink, tmp_path, seed):
    rng, sinks, saved = random.Random(seed), [sink(), sink(), sink()], 0
    for _ in range(40):
        if rng.random() < 0.2:
            sinks[rng.randrange(3)] = sink()
        first = max(0, saved - rng.choice([0, 0, 5, 40]))
        batch = ROWS[first : first + rng.randint(10, 20)]
        deliver(rng.choice(sinks), batch, first)
        saved = max(saved, first + len(batch))
        assert kafka.read(tmp_path).n == saved
    assert_holds(kafka.read(tmp_path), ROWS[:saved])


@pytest.mark.parametrize("reach", [60, 100, 150])
def test_a_former_owner_that_wakes_in_the_middle_of_a_save_damages_nothing(
    sink, tmp_path, monkeypatch, reach
):
    former, owner, save = sink(), sink(), streamfeat.TermSelector.save
    deliver(former, ROWS[:50])

    def overtaken(estimator, path):
        monkeypatch.undo()
        deliver(owner, ROWS[50:100], 50)
        save(estimator, path)

    monkeypatch.setattr(streamfeat.TermSelector, "save", overtaken)
    deliver(former, ROWS[50:reach], 50)
    assert_holds(kafka.read(tmp_path), ROWS[: max(100, reach)])
    deliver(owner, ROWS[100:], 100)
    assert_holds(kafka.read(tmp_path), ROWS)
    assert len(files(tmp_path)) == 1


def test_a_former_owner_whose_draft_is_swept_away_carries_on(sink, tmp_path, monkeypatch):
    former, owner = sink(), sink()
    deliver(former, ROWS[:10])

    def overtaken(descriptor):
        monkeypatch.undo()
        assert files(tmp_path)[0].endswith(".tmp")
        deliver(owner, ROWS[:100])
        assert files(tmp_path) == ["00000000000000000100-0.sf"]

    monkeypatch.setattr("os.fsync", overtaken)
    deliver(former, ROWS[:50])
    deliver(former, ROWS[100:], 100)
    assert_holds(kafka.read(tmp_path), ROWS)


def test_a_failed_save_is_learned_once_on_replay(sink, tmp_path, monkeypatch):
    worker = sink()
    deliver(worker, ROWS[:100])

    def full(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        with pytest.raises(OSError, match="No space"):
            deliver(worker, ROWS[100:200], 100)
    assert_holds(kafka.read(tmp_path), ROWS[:100])
    deliver(worker, ROWS[100:], 100)
    assert_holds(kafka.read(tmp_path), ROWS)


@pytest.mark.parametrize("event", ["start", "on_paused"])
def test_unsaved_messages_are_dropped_when_quix_will_replay_them(sink, tmp_path, event):
    worker = sink()
    deliver(worker, ROWS[:100], flush=False)
    getattr(worker, event)()
    deliver(worker, ROWS)
    assert_holds(kafka.read(tmp_path), ROWS)


def test_steps_before_the_sink_may_parse_filter_and_expand(sink, tmp_path):
    for worker in (sink(), sink()):
        for position, row in enumerate(ROWS):
            worker.add(row, None, 0, [], "mail", 0, position // 3 * 2)
        worker.flush()
    assert_holds(kafka.read(tmp_path), ROWS)


def test_a_gap_between_the_checkpoint_and_the_first_message_is_reported(sink, caplog):
    deliver(sink(), ROWS[:100])
    deliver(sink(), ROWS[100:200], 100)
    assert caplog.messages == []
    deliver(sink(), ROWS[250:], 250)
    assert caplog.messages[0].startswith("mail-0: offsets 200 to 249 never arrived")


def test_a_reader_follows_a_checkpoint_that_is_replaced_under_it(sink, tmp_path, monkeypatch):
    worker = sink()
    deliver(worker, ROWS[:100])

    def replaced_first(path):
        if path.parent.name == "mail-0":
            monkeypatch.undo()
            deliver(worker, ROWS[100:], 100)
        return streamfeat.load(path)

    monkeypatch.setattr("streamfeat.engines.kafka._reader.load", replaced_first)
    assert_holds(kafka.read(tmp_path), ROWS)


@pytest.mark.parametrize(
    "value",
    [
        None,
        b"",
        b"null",
        b"{not json",
        b'{"text": "\xff", "label": "ham"}',
        b"[1, 2]",
        pytest.param(b"[" * 100_000, id="deep"),
        b'{"text": "w1"}',
        b'{"label": "ham"}',
        b'{"text": 5, "label": "ham"}',
        b'{"text": "w1", "label": ["ham"]}',
        b'{"text": ["w1", null], "label": "ham"}',
        b'{"text": ["w1", NaN], "label": "ham"}',
        b'{"text": ["w1", ["w2"]], "label": "ham"}',
        b'{"text": {"w1": 1, "w2": -1}, "label": "ham"}',
    ],
)
def test_a_malformed_message_is_reported_and_counted_once(sink, tmp_path, caplog, value):
    values = [*ROWS[:100], value, *ROWS[100:], value]
    deliver(sink(), values[:101])
    deliver(sink(), values)
    assert_holds(kafka.read(tmp_path), ROWS)
    assert kafka.progress(tmp_path) == [("mail", 0, 302, 2)]
    assert len(caplog.messages) == 2
    assert caplog.messages[0].startswith("mail-0: skipped 1 malformed of 101 messages, first at offset 100: ")


@pytest.mark.parametrize("odd", [uuid.UUID(int=1), dt.date(2024, 1, 31), decimal.Decimal(1), frozenset("a")])
@pytest.mark.parametrize("place", ["label", "token", "count", "tuple", "cell", "column"])
def test_a_value_that_no_file_can_hold_is_malformed_and_stalls_nothing(sink, tmp_path, caplog, odd, place):
    change = {
        "label": {"label": odd},
        "token": {"text": ["w1", odd]},
        "count": {"text": {odd: 1}},
        "tuple": {"label": ("ham", odd)},
        "cell": {"text": odd},
        "column": {odd: "x"},
    }
    worker = sink(streamfeat.FeatureSelector(discrete=True) if place in ("cell", "column") else None)
    for offset, record in enumerate([ROWS[0], ROWS[1] | change[place], ROWS[2]]):
        worker.add(record, None, 0, [], "mail", 0, offset)
    worker.flush()
    assert (kafka.read(tmp_path).n, kafka.progress(tmp_path)) == (2, [("mail", 0, 3, 1)])
    assert f"offset 1: TypeError: cannot save {odd!r}" in caplog.text


@pytest.mark.parametrize(("first", "flushed"), [(0, True), (90, True), (0, False)])
def test_other_messages_at_offsets_that_were_learned_stop_the_sink(sink, tmp_path, first, flushed):
    worker = sink()
    deliver(worker, ROWS[:100])
    deliver(worker, ROWS[100:110], 100, flush=flushed)
    with pytest.raises(ValueError, match=r"offsets of mail-0 went backwards.*created anew"):
        deliver(worker, ROWS[150:], first)
    assert_holds(kafka.read(tmp_path), ROWS[: 110 if flushed else 100])


def test_far_future_messages_that_come_one_by_one(sink, tmp_path):
    worker = sink(selector(window=dt.timedelta(minutes=1)), time="time")
    for offset in range(4):
        deliver(worker, [ROWS[offset] | {"time": 17e9 + offset}], offset)
    assert (kafka.read(tmp_path).n, kafka.progress(tmp_path)) == (3, [("mail", 0, 4, 1)])


def test_a_far_future_timestamp_is_set_aside(sink, tmp_path):
    worker = sink(selector(window=dt.timedelta(minutes=1)))
    deliver(worker, ROWS)
    worker.add(ROWS[0], None, 17 * 10**12, [], "mail", 0, 300)
    worker.flush()
    assert_holds(kafka.read(tmp_path), ROWS[-60:])
    assert kafka.progress(tmp_path) == [("mail", 0, 301, 1)]


@pytest.mark.parametrize("start", ["cold", "warm", "by key"])
def test_text_that_comes_first_in_one_partition_leaves_a_numeric_feature_readable(sink, tmp_path, start):
    rows = [{"size": row["time"] % 7, "label": row["label"]} for row in ROWS]
    estimator = streamfeat.FeatureSelector(method="bins")
    if start == "by key":
        estimator, rows = streamfeat.PerKey(estimator, by="shop"), [row | {"shop": 1} for row in rows]
    if start == "warm":
        estimator.learn_many(
            [{"size": row["size"]} for row in rows[:100]], [row["label"] for row in rows[:100]]
        )
    else:
        deliver(sink(estimator), rows[:100])
    deliver(sink(estimator), [rows[0] | {"size": "n/a"}, *rows[100:]], partition=1)
    assert (kafka.read(tmp_path).n, kafka.progress(tmp_path)[-1].n_malformed) == (300, 1)


def test_numbers_are_counted_in_every_partition_once_a_feature_is(sink, tmp_path):
    codes, labels = ["none", *(row["time"] % 3 for row in ROWS[1:])], [row["label"] for row in ROWS]
    rows = [{"code": code, "label": label} for code, label in zip(codes, labels, strict=True)]
    deliver(sink(streamfeat.FeatureSelector()), rows[:100])
    deliver(sink(streamfeat.FeatureSelector()), rows[100:], partition=1)
    assert kafka.read(tmp_path).score("code") == pytest.approx(
        mutual_info_score(list(map(str, codes)), labels)
    )


def test_a_window_is_global_and_bad_times_are_malformed(sink, tmp_path):
    worker = sink(selector(window=dt.timedelta(minutes=1)), time="time")
    deliver(worker, ROWS[:260])
    deliver(worker, [*ROWS[260:], *(ROWS[0] | {"time": t} for t in ("noon", None, 1e30))], partition=1)
    assert_holds(kafka.read(tmp_path), ROWS[-60:])
    assert kafka.progress(tmp_path)[1].n_malformed == 3


def test_event_time_is_the_timestamp_unless_a_field_is_named(sink, tmp_path):
    deliver(sink(selector(window=dt.timedelta(minutes=1))), [row | {"time": 0} for row in ROWS])
    assert_holds(kafka.read(tmp_path), ROWS[-60:])


def test_a_backfill_counts_once_however_many_workers_bring_it(sink, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        workers = list(pool.map(sink, [selector(ROWS[:100]) for _ in range(4)]))
    for partition, worker in enumerate([*workers, sink()]):
        deliver(worker, ROWS[100 + partition :: 5], partition=partition)
    assert_holds(kafka.read(tmp_path), ROWS)


def test_a_worker_that_disagrees_with_the_directory_is_refused(sink, tmp_path):
    deliver(sink(selector(ROWS[:100])), ROWS[100:])
    with pytest.raises(ValueError, match="started from 100 documents and this estimator holds 300"):
        sink(kafka.read(tmp_path))
    with pytest.raises(ValueError, match=r"another estimator.*lowercase"):
        sink(selector(lowercase=False))
    with pytest.raises(ValueError, match="started with label='label', not 'topic'"):
        kafka.Sink(selector(), tmp_path, label="topic")
    assert_holds(kafka.read(tmp_path), ROWS)


def test_callables_are_handed_back(sink, tmp_path):
    deliver(sink(selector(tokenizer=str.split)), ROWS[:100])
    deliver(sink(selector(tokenizer=str.split)), ROWS)
    assert_holds(kafka.read(tmp_path, tokenizer=str.split), ROWS)
    with pytest.raises(streamfeat.StateError, match="tokenizer"):
        kafka.read(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimator": selector(window=10)}, "counts documents"),
        ({"label": None}, "label="),
        ({"broker": ""}, "HOST:PORT"),
        ({"broker": "kafka.invalid"}, "HOST:PORT"),
        ({"broker": ":1"}, "HOST:PORT"),
        ({"group": ""}, "group must be a name"),
        ({"checkpoint_interval": -1}, "checkpoint_interval"),
        ({"group": "a", "config": {"group.id": "b"}}, "named twice"),
        ({"config": {"max.poll.interval.ms": "ten"}}, "refuses config.*max.poll.interval.ms"),
        ({"config": {"security.protocol": "tls"}}, "refuses config.*security.protocol"),
        ({"input_format": "csv"}, "input_format must be one of"),
        ({"pattern": "(unnamed)"}, "no named group"),
        ({"start": {0: -1}}, r"start\[0\]"),
    ],
)
def test_a_worker_refuses_bad_arguments_before_it_connects_or_writes(
    tmp_path, monkeypatch, arguments, message
):
    needs_quix()
    monkeypatch.delattr("streamfeat.engines.kafka._worker.Topic")
    usual = {"estimator": selector(), "broker": "127.0.0.1:1", "topic": "mail", "label": "label"}
    with pytest.raises(ValueError, match=message):
        kafka.run(**usual | arguments, directory=tmp_path / "state")
    assert not (tmp_path / "state").exists()


def test_new_folders_and_files_are_synced(sink, tmp_path, monkeypatch):
    synced, fsync = set(), os.fsync
    monkeypatch.setattr("os.fsync", lambda file: (synced.add(os.fstat(file).st_ino), fsync(file)))
    deliver(kafka.Sink(selector(), tmp_path / "a" / "b", label="label"), ROWS)
    durable = [tmp_path, *(path for path in tmp_path.rglob("*") if "heartbeats" not in path.parts)]
    assert [path for path in durable if path.stat().st_ino not in synced] == []


def test_a_checkpoint_that_windows_keeps_for_a_reader_goes_with_the_next_save(sink, tmp_path, monkeypatch):
    worker, unlink = sink(), Path.unlink
    deliver(worker, ROWS[:100])

    def refusing(path, **options):
        if path.suffix == ".sf":
            raise PermissionError(13, "the file is being used by another process")
        unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", refusing)
        deliver(worker, ROWS[100:200], 100)
    assert_holds(kafka.read(tmp_path), ROWS[:200])
    deliver(worker, ROWS[200:], 200)
    assert files(tmp_path) == ["00000000000000000300-0.sf"]


def test_another_read_loads_only_the_partitions_that_have_changed(sink, tmp_path, monkeypatch):
    worker, loaded = sink(), []
    for partition in range(3):
        deliver(worker, ROWS[partition:150:3], partition=partition)
    kafka.read(tmp_path).learn_one(ROWS[0], "ham")  # the result is the caller's own
    deliver(worker, ROWS[150:], 50, partition=1)
    monkeypatch.setattr(
        "streamfeat.engines.kafka._reader.load", lambda path: loaded.append(path) or streamfeat.load(path)
    )
    for _ in range(2):
        assert_holds(kafka.read(tmp_path), ROWS)
    assert [path.parent.name for path in loaded] == ["mail-1"]


def test_a_partition_from_another_time_zone_is_never_believed_while_others_go_on(sink, tmp_path):
    worker, start = sink(selector(window=dt.timedelta(minutes=1)), time="time"), int(time.time()) - 300
    rows = [row | {"time": start + row["time"]} for row in ROWS]
    for first in range(0, 300, 30):
        deliver(worker, rows[first : first + 30], first)
        deliver(worker, [row | {"time": row["time"] + 7200} for row in rows[first : first + 30]], first, 1)
    assert_holds(kafka.read(tmp_path), rows[-60:])
    assert kafka.progress(tmp_path)[1].n_malformed == 300


@pytest.mark.parametrize(
    ("reading", "form"),
    [
        ({"input_format": "logfmt"}, 'label={label} text="{text}"\n'),
        ({"pattern": r"^\[(?P<label>\w+)\] (?P<text>.*)"}, "[{label}] {text}"),
    ],
)
def test_messages_may_be_lines_of_text(sink, tmp_path, reading, form):
    deliver(sink(**reading), [b"no match", b"\xff", *(form.format(**row).encode() for row in ROWS)])
    assert_holds(kafka.read(tmp_path), ROWS)
    assert kafka.progress(tmp_path) == [("mail", 0, 302, 2)]
    with pytest.raises(ValueError, match=f"was started with {next(iter(reading))}="):
        sink()


@pytest.mark.parametrize("on", [None, "text"])
def test_a_message_may_be_the_document_itself(sink, tmp_path, on):
    deliver(kafka.Sink(streamfeat.TFIDF(on=on), tmp_path, input_format="lines"), [b"oil up", b"oil {down"])
    assert kafka.read(tmp_path).df("oil") == 2


def test_a_field_gives_the_weight(sink, tmp_path):
    deliver(sink(weight="n"), [ROWS[0] | {"n": 3}, ROWS[1] | {"n": -1}, ROWS[2] | {"n": 0.5}])
    assert (kafka.read(tmp_path).n, kafka.progress(tmp_path)[0].n_malformed) == (3.5, 1)


def test_progress_gives_an_age_and_still_unpacks_and_pickles(sink, tmp_path):
    deliver(sink(), ROWS)
    (state,) = pickle.loads(pickled := pickle.dumps(kafka.progress(tmp_path)))
    assert (*state, state.missing, state.lag) == ("mail", 0, 300, 0, False, None)
    assert 0 <= state.age < 60 and b"kafka._" not in pickled


def test_reading_needs_no_quix():
    code = f"""
import sys
sys.modules["quixstreams"] = sys.modules["confluent_kafka"] = None
from streamfeat.engines import kafka
print(kafka.read({str(FIXTURE)!r}).n)
kafka.run
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == f"{kafka.read(FIXTURE).n}\n" != "0.0\n"
    assert "needs streamfeat's extra 'kafka'" in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("layout.json", '{"version": 2}', "newer"),
        ("layout.json", "{", "damaged"),
        ("base.sf", "", "empty"),
        ("partitions/mail-0/00000000000000000099-0.sf", "text", "not a streamfeat state file"),
    ],
)
def test_a_damaged_directory_is_refused(tmp_path, name, content, message):
    directory = shutil.copytree(FIXTURE, tmp_path / "state")
    (directory / name).write_text(content)
    with pytest.raises(streamfeat.StateError, match=message):
        kafka.read(directory)


def test_a_foreign_or_missing_directory_is_refused(tmp_path):
    with pytest.raises(streamfeat.StateError, match="not a directory of Kafka workers"):
        kafka.read(tmp_path)
    with pytest.raises(FileNotFoundError):
        kafka.read(tmp_path / "absent")
