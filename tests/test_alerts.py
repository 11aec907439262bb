"""What raises an alert, and what does not."""

import datetime as dt
import json
import math
import pickle
import random

import numpy as np
import pyarrow as pa
import pytest
from river import compose
from scipy import stats

import streamfeat as sf
from streamfeat._alerts import partitions

MINUTE, HOUR, DAY = 60, 3600, 86_400


def steady(key, text, start, end, every=1):
    return [(t, key, text) for t in np.arange(start, end, every).tolist()]


def learned(events, model=None, **settings):
    model = model or sf.Alerts(by="key", on="text", **settings)
    times, keys, texts = zip(*sorted(events), strict=True)
    model.learn_many(pa.table({"key": keys, "text": texts}), t=np.array(times))
    return model


def told(model):
    """Each alert as (event, kind, key, minute)."""
    return [(alert.event, alert.kind, alert.key, alert.time.timestamp() / MINUTE) for alert in model.poll()]


def opened(model):
    return [alert for alert in model.poll() if alert.event == "open"]


WEB = steady("web", "page shown", 0, 2 * HOUR, 2)
FAULTS = [
    *WEB,
    *steady("web", "disk full on sda1", HOUR, HOUR + 10 * MINUTE, 5),
    *steady("jobs", "job done", 0, 50 * MINUTE, 3),
    *steady("jobs", "job done", 70 * MINUTE, 2 * HOUR, 3),
    *steady("new", "panic", 80 * MINUTE, 85 * MINUTE),
]


def test_a_surge_a_silence_and_a_new_key_each_open_and_close_once():
    model = learned(FAULTS)
    assert told(model) == [
        ("open", "silence", "jobs", 55),
        ("open", "surge", "web", 61),
        ("close", "silence", "jobs", 71),
        ("open", "surge", "new", 81),
        ("close", "surge", "web", 84),
        ("close", "surge", "new", 99),
    ]
    assert model.poll() == model.incidents == []


def test_an_alert_gives_its_counts_and_an_example():
    events = steady("db", "timeout", 0, HOUR, MINUTE) + steady("db", "Timeout again", HOUR, HOUR + 61)
    model = learned(events, half_life=None, stop_words=["again"])
    (alert,) = model.incidents
    assert (alert.terms, alert.count, alert.example) == (("timeout",), 64, "Timeout again")
    assert alert.expected == pytest.approx(5)
    by_minutes = np.array([5, 56]) / 61 * (64 + 56)
    assert alert.score == pytest.approx(stats.power_divergence([64, 56], by_minutes, lambda_=0).statistic)
    assert json.loads(json.dumps(alert.to_dict()))["time"] == "1970-01-01T01:01:00+00:00"
    assert model.poll() == [alert] == [pickle.loads(pickle.dumps(alert))]


def test_a_steady_rate_is_expected_under_decay_too():
    events = steady("db", "timeout", 0, 5 * HOUR, 10) + steady("db", "timeout", 5 * HOUR, 5 * HOUR + 61, 0.2)
    (alert,) = opened(learned(events, half_life=dt.timedelta(minutes=30)))
    assert alert.expected == pytest.approx(30, rel=0.01)


def test_nothing_is_raised_at_the_start():
    assert told(learned(WEB + steady("boot", "loading", 5 * MINUTE, 8 * MINUTE))) == []


def test_a_stray_first_time_is_no_history():
    assert told(learned([(-1e9, "web", "page shown"), *WEB])) == []


def test_it_watches_within_a_pipeline():
    pipeline = compose.FuncTransformer(str.strip) | sf.Alerts() | sf.TFIDF()
    for t in range(HOUR + 61):
        pipeline.learn_one(" disk full " if t >= HOUR else "fine", t=t)
    assert [alert.example for alert in pipeline[1].poll()] == ["disk full"]
    assert pipeline[2].df("disk") == 61


def test_an_incident_stays_open_while_its_fault_lasts_and_its_words_change():
    phases = [
        steady("web", f"panic in {name}", HOUR + i * 1200, HOUR + (i + 1) * 1200)
        for i, name in enumerate(["alpha", "beta"])
    ]
    assert told(learned(WEB + phases[0] + phases[1])) == [
        ("open", "surge", "web", 61),
        ("close", "surge", "web", 114),
    ]


def test_another_story_of_the_same_key_is_another_incident():
    events = (
        WEB
        + steady("web", "disk full", HOUR, 2 * HOUR)
        + steady("web", "bad token", 90 * MINUTE, 2 * HOUR, 5)
    )
    assert [alert.terms for alert in learned(events).incidents] == [("disk", "full"), ("bad", "token")]


def test_a_key_that_surges_and_dies_is_silent_too():
    events = WEB + steady("db", "query", 0, HOUR) + steady("db", "out of memory", HOUR - 120, HOUR)
    assert [(alert.kind, alert.example) for alert in opened(learned(events))] == [
        ("surge", "out of memory"),
        ("silence", "query"),
    ]


def test_a_slow_heartbeat_is_missed_later_and_its_return_is_no_surge():
    model = learned(steady("cron", "tick", 0, HOUR, MINUTE) + steady("cron", "tick", DAY, DAY + HOUR, MINUTE))
    (_, _, _, minute), closing = told(model)
    assert 70 <= minute <= 80 and closing == ("close", "silence", "cron", 24 * 60 + 1)
    busy = learned(steady("api", "ok", 0, HOUR) + steady("api", "ok", DAY, DAY + HOUR))
    assert [alert.kind for alert in opened(busy)] == ["silence"]


@pytest.mark.parametrize("period", [HOUR, 2 * HOUR, 6 * HOUR, DAY])
def test_a_scheduled_job_is_routine_from_its_third_run_unless_it_changes(period):
    def run(i, text="backup of shard{} copied", every=1):
        return steady("web", text.format(i), i * period + 1800, i * period + 1860, every)

    model = learned(
        steady("web", "page shown", 0, 6 * period, MINUTE) + [e for i in range(1, 6) for e in run(i)]
    )
    assert len(opened(model)) == 2
    rest = steady("web", "page shown", 6 * period, 8 * period, MINUTE)
    learned(rest + run(6) + run(6, "backup failed", 3) + run(7, every=0.2), model)
    assert [alert.terms[0] for alert in opened(model)] == ["failed", "shard7"]


def test_quiet_nights_are_routine_but_a_quiet_day_is_not():
    hours = [(9, 17)] * 4 + [(9, 12), (13, 17)]
    days = [0, 1, 2, 3, 4, 4]
    events = [
        e
        for day, (a, b) in zip(days, hours, strict=True)
        for e in steady("shop", "sale", day * DAY + a * HOUR, day * DAY + b * HOUR, 15)
    ]
    model = learned(events)
    model.advance(5 * DAY + 10 * HOUR)
    assert [(alert.kind, alert.time.day, alert.time.hour) for alert in opened(model)] == [
        ("silence", 1, 17),
        ("silence", 2, 17),
        ("silence", 5, 12),
        ("silence", 6, 9),
    ]


def test_noise_that_is_seasonal_sparse_or_full_of_identifiers_raises_nothing():
    rng, events = random.Random(0), []
    for minute in range(2 * 24 * 60):
        rate = 6 * (1.1 + math.sin(2 * math.pi * minute / 1440)) * rng.lognormvariate(0, 0.5)
        events += [
            (60 * (minute + rng.random()), "web", f"page{int(rng.paretovariate(1))} shown")
            for _ in range(round(rate))
        ]
        events += [(60 * (minute + rng.random()), "rare", "login")] * (rng.random() < 0.1)
        events += (
            [(60 * minute + 20 * i, "api", f"step of request{minute}x{i}") for i in range(3)]
            * 12
            * (minute > 0)
        )
    assert told(learned(events)) == []


def test_busy_hours_carry_no_rare_term_into_an_alert_and_hide_no_fault():
    rng = random.Random(0)
    words = [f"page{letter}" for letter in "abcdefghijkl"]
    times = [*range(0, 3 * DAY, 12), *range(3 * DAY, 3 * DAY + 3 * HOUR, 2)]
    model = learned([(t, "web", rng.choice(words)) for t in times])
    assert opened(model) == []
    end = 3 * DAY + 3 * HOUR
    busy = [(t, "web", rng.choice(words)) for t in range(end, end + 600, 2)]
    learned(busy + steady("web", "disk full", end, end + 600, 20), model)
    assert [alert.terms for alert in opened(model)] == [("disk", "full")]


def test_a_cap_makes_no_old_term_look_new():
    events = [(t / 4, "web", f"served request{t} by worker{t // 12 % 50}x") for t in range(4 * HOUR)]
    model = learned(events, max_terms=20)
    assert told(model) == [] and model._roster.model("web").error_bound > 0


def test_batches_polling_ticks_and_restarts_change_nothing(tmp_path):
    rng = random.Random(0)
    events = [(t - rng.choice([0, 0, 30, 400]), key, text) for t, key, text in sorted(FAULTS)]
    weights = [rng.choice([0, 1, 2.5]) for _ in events]
    times, keys, texts = zip(*events, strict=True)
    whole, model, alerts = sf.Alerts(by="key", on="text"), sf.Alerts(by="key", on="text"), []
    whole.learn_many(pa.table({"key": keys, "text": texts}), w=weights, t=times)
    for (t, key, text), w in zip(events, weights, strict=True):
        model.advance(t)
        model.learn_one({"key": key, "text": text}, w=w, t=t)
        if rng.random() < 0.001:
            alerts += model.poll()
        if rng.random() < 0.005:
            model.save(tmp_path / "state")
            model = pickle.loads(pickle.dumps(sf.load(tmp_path / "state")))
    assert alerts + model.poll() == whole.poll() != []
    assert (model.n, model.n_late) == pytest.approx((whole.n, whole.n_late))


def test_records_and_no_key(tmp_path):
    model = sf.Alerts(analyzer="fields")
    for t in range(HOUR + 30):
        model.learn_one({"http": {"status": 503 if t >= HOUR else 200}, "zone": "eu west"}, t=t)
    model.save(tmp_path / "state")
    model = sf.load(tmp_path / "state")
    model.advance(HOUR + 60)
    (alert,) = model.poll()
    assert (alert.key, alert.terms) == (None, ("http.status=503", "http.status=500..1000"))
    assert alert.example == "http.status=503 http.status=500..1000 zone=eu west"


@pytest.mark.parametrize(
    "bad", [{"x": {"key": "web", "text": 5}}, {"x": {"text": "a"}}, {"w": -1}, {"t": 1e11}]
)
def test_a_refused_event_changes_nothing(bad):
    model = learned(WEB)
    before = pickle.dumps(model)
    with pytest.raises((TypeError, ValueError)):
        model.learn_one(**{"x": {"key": "web", "text": "a"}, "t": DAY} | bad)
    assert pickle.dumps(model) == before


def test_a_long_gap_is_crossed_at_once():
    model = learned(WEB)
    model.advance(dt.datetime(9999, 1, 1))
    assert [alert.event for alert in model.poll()] == ["open", "close"]


def test_merging_adds_the_counts_and_keeps_open_incidents():
    first = [event for event in FAULTS if event[0] < 65 * MINUTE]
    model, other = (learned([e for e in first if (e[1] == "web") == side]) for side in (True, False))
    other.advance(model._now())
    model.merge(other)
    learned([event for event in FAULTS if event[0] >= 65 * MINUTE], model)
    assert told(model) == told(learned(FAULTS))


def split(events, n, rng):
    parts = [[] for _ in range(n)]
    for event in sorted(events):
        rng.choice(parts).append(event)
    return parts


@pytest.mark.parametrize("seed", range(3))
def test_following_partitions_gives_the_alerts_of_one_process(seed):
    rng, watcher, alerts = random.Random(seed), sf.Alerts(by="key", on="text"), []
    queues = dict(zip("abc", split(FAULTS, 3, rng), strict=True))
    parts = {name: watcher._partition() for name in queues}
    while behind := [name for name, queue in queues.items() if queue]:
        name, n = rng.choice(behind), rng.randrange(1, 700)
        parts[name] = pickle.loads(pickle.dumps(learned(queues[name][:n], parts[name])))
        del queues[name][:n]
        until = min((parts[name]._now() for name in queues if queues[name]), default=2 * HOUR)
        assert not watcher._follow(parts, until)
        alerts, watcher = alerts + watcher.poll(), pickle.loads(pickle.dumps(watcher))
    assert alerts == learned(FAULTS).poll() and not parts["a"].poll()


def test_a_follower_that_starts_late_goes_on_from_the_merged_counts(monkeypatch):
    monkeypatch.setattr(partitions, "KEPT", 500)
    watcher, queues, missed = sf.Alerts(by="key", on="text"), split(FAULTS, 2, random.Random(0)), []
    parts = {name: watcher._partition() for name in "ab"}
    for start, end in [(0, 58), (58, 63), (63, 68)]:
        for part, queue in zip(parts.values(), queues, strict=True):
            learned([event for event in queue if start <= event[0] / MINUTE < end], part)
        missed.append(watcher._follow(pickle.loads(pickle.dumps(parts)), end * MINUTE - 5))
    assert missed == [True, False, False]
    assert watcher.poll() == [alert for alert in opened(learned(FAULTS)) if alert.key == "web"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"recent": 100}, "span of time"),
        ({"half_life": dt.timedelta(minutes=1)}, "at least recent"),
        ({"min_ratio": -1}, "min_ratio"),
        ({"by": "a", "on": "a"}, "both"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        sf.Alerts(**settings)


def test_keys_are_its_own_affair():
    with pytest.raises(ValueError, match="takes by itself"):
        sf.PerKey(sf.Alerts(on="text"), by="key")
