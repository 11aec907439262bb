import datetime as dt
import os
import pickle
import signal
import threading
from unittest import mock

import dask
import dask.bag as db
import dask.dataframe as dd
import nltk
import pandas as pd
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster
from engine_data import assert_holds, assert_same_ranking, records, selector
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import mutual_info_score

import streamfeat
from streamfeat.engines._parts import Part, _merged
from streamfeat.engines._portable import blank
from streamfeat.engines.dask import learn

ROWS = records(600)
MINUTE = dt.timedelta(minutes=1)
TOKENIZERS = {
    "nltk": lambda: nltk.RegexpTokenizer(r"\w+").tokenize,
    "scikit-learn": lambda: CountVectorizer(stop_words="english").build_analyzer(),
}


@pytest.fixture(autouse=True)
def in_this_process():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def cluster():
    # Dask gives all workers one hash seed unless told otherwise, which would hide a dependence on it.
    # An earlier cluster leaves that seed in the environment, which then outranks the setting.
    with (
        mock.patch.dict(os.environ, PYTHONHASHSEED="random"),
        dask.config.set({"distributed.nanny.pre-spawn-environ.PYTHONHASHSEED": "random"}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as started,
    ):
        yield started


@pytest.fixture
def client(cluster, in_this_process):
    with Client(cluster) as connected:
        yield connected


def test_two_processes_give_the_counts_of_one(client):
    assert len(set(client.run(hash, "word").values())) == 2
    with dask.config.set(scheduler=client):
        assert_holds(learn(selector(), db.from_sequence(ROWS, npartitions=20), label="label"), ROWS)


def test_a_worker_killed_midway_changes_no_count(client, tmp_path):
    victim, tester = tmp_path / "victim", os.getpid()
    rows = [*ROWS[:400], ROWS[400] | {"text": ROWS[400]["text"].upper()}, *ROWS[401:]]

    def lower_or_die(text):
        if text.isupper() and not victim.exists() and os.getpid() != tester:
            victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return text.lower()

    pids = client.run(os.getpid).values()
    result = learn(selector(preprocessor=lower_or_die), db.from_sequence(rows, npartitions=20), label="label")
    assert int(victim.read_text()) in pids
    assert_holds(result, ROWS)


def test_a_bad_record_on_a_worker_is_quoted(client):
    bag = db.from_sequence([*ROWS[:7], {"text": "no label"}], partition_size=5)
    with pytest.raises(ValueError, match=r"no field 'label'.* in the record \{'text': 'no label'\}"):
        learn(selector(), bag, label="label")


@pytest.mark.parametrize("npartitions", [1, 2, 9, 70])
def test_counts_already_held_count_once_and_stay_as_they_are(npartitions):
    earlier = selector(ROWS[:100])
    result = learn(earlier, db.from_sequence(ROWS[100:], npartitions=npartitions), label="label")
    assert_holds(result, ROWS)
    assert_holds(earlier, ROWS[:100])


def test_a_merge_task_leaves_its_inputs_alone():
    parts = [Part(selector(ROWS[:200]))], [Part(selector(ROWS[200:]))]
    for _ in range(2):
        assert_holds(_merged(*parts)[0].counts, ROWS)
    assert_holds(parts[0][0].counts, ROWS[:200])


def test_the_scheduler_is_told_how_large_the_counts_are():
    words = [f"word{number}" for number in range(50_000)]
    large = streamfeat.TFIDF()
    large.learn_one(words)
    assert sizeof(large) > sizeof(large.clone()) + 8 * len(words)


@pytest.mark.parametrize("kind", ["TFIDF", "HashingTFIDF", "Cooccurrence"])
@pytest.mark.parametrize("on", ["text", None])
def test_estimators_without_labels(kind, on):
    documents = ROWS if on else [row["text"] for row in ROWS]
    expected = getattr(streamfeat, kind)(on=on)
    for document in documents:
        expected.learn_one(document)
    assert_same_ranking(learn(expected.clone(), db.from_sequence(documents, npartitions=5)), expected)


@pytest.mark.parametrize("nullable", [False, True])
def test_a_dataframe_with_missing_cells(nullable):
    frame = pd.DataFrame([*ROWS, {"text": "w1 w2"}, {"label": "ham"}])
    frame = dd.from_pandas(frame.convert_dtypes() if nullable else frame, npartitions=3)
    assert_holds(learn(selector(), frame, label="label"), [*ROWS, {"text": "", "label": "ham", "time": 0}])


def test_columns_are_ranked_without_the_label_among_them():
    frame = pd.DataFrame([{"last": row["text"].split()[-1], "label": row["label"]} for row in ROWS])
    estimator = streamfeat.FeatureSelector(discrete=True)
    result = learn(estimator, dd.from_pandas(frame, npartitions=3), label="label")
    assert dict(result.top_k()) == {"last": pytest.approx(mutual_info_score(frame["last"], frame["label"]))}


@pytest.mark.parametrize(
    "form", [float, lambda second: pd.Timestamp(second, unit="s"), "1970-01-01T00:{:02}:{:02}Z"]
)
def test_a_window_spans_partitions_whatever_the_form_of_the_time(form):
    convert = form if callable(form) else lambda second: form.format(*divmod(second, 60))
    frame = dd.from_pandas(
        pd.DataFrame([row | {"time": convert(row["time"])} for row in ROWS]), npartitions=15
    )
    assert_holds(learn(selector(window=MINUTE), frame, label="label", time="time"), ROWS[-60:])


def test_decay_spans_partitions():
    result = learn(
        selector(half_life=MINUTE), db.from_sequence(ROWS, npartitions=7), label="label", time="time"
    )
    assert result.n == pytest.approx(sum(2 ** (-age / 60) for age in range(len(ROWS))))
    assert_same_ranking(result, selector(ROWS, half_life=MINUTE))


def test_empty_partitions_and_an_empty_bag():
    bag = db.from_sequence(ROWS, npartitions=6).filter(lambda row: row["time"] >= 450)
    assert_holds(learn(selector(), bag, label="label"), ROWS[450:])
    assert learn(selector(), db.from_sequence([]), label="label").n == 0


@pytest.mark.parametrize(
    ("make", "fields", "message"),
    [
        (lambda: streamfeat.TFIDF(window=100), {}, "counts documents"),
        (lambda: streamfeat.TFIDF(half_life=100), {}, "counts documents"),
        (lambda: streamfeat.TFIDF(window=MINUTE), {}, "needs time="),
        (lambda: streamfeat.TFIDF(), {"label": "label"}, "takes no label"),
        (lambda: streamfeat.TermSelector(), {}, "label="),
        (lambda: streamfeat.Alerts(on="text"), {"time": "time"}, "in order of time"),
        (
            lambda: streamfeat.FeatureSelector(method="neighbors"),
            {"label": "label"},
            "cannot merge",
        ),
    ],
)
def test_settings_are_refused_before_any_work(make, fields, message):
    read = []
    with pytest.raises(ValueError, match=message):
        learn(make(), db.from_sequence(ROWS).map(read.append), **fields)
    assert read == []


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match="bag or dataframe, got list"):
        learn(selector(), ROWS, label="label")
    with pytest.raises(TypeError, match="must be a streamfeat estimator"):
        learn(streamfeat.TFIDF, db.from_sequence(ROWS))
    with pytest.raises(ValueError, match="no column 'topic'"):
        learn(selector(), dd.from_pandas(pd.DataFrame(ROWS)), label="topic")


@pytest.mark.parametrize("make", TOKENIZERS.values(), ids=TOKENIZERS)
def test_a_tokenizer_whose_copies_differ_from_it(client, make):
    estimator = selector(ROWS[:100], tokenizer=make())
    with dask.config.set(scheduler=client):
        result = learn(estimator, db.from_sequence(ROWS[100:], npartitions=5), label="label")
    assert_holds(result, ROWS)
    assert result.tokenizer is estimator.tokenizer


@pytest.mark.filterwarnings("ignore:invalid escape", "ignore:pkg_resources")
def test_jieba_which_cannot_be_pickled_travels_by_name():
    import jieba

    estimator = streamfeat.PerKey(streamfeat.TFIDF(on="text", tokenizer=jieba.lcut), by="key")
    sent = pickle.loads(pickle.dumps(blank(estimator)))
    with mock.patch("jieba.lcut", list):  # its dictionary takes a second to load
        assert sent.transform_one({"text": "北京", "key": 1}).keys() == {"北", "京"}


def test_a_function_that_cannot_travel_at_all_serves_in_this_process():
    lock = threading.Lock()
    result = learn(selector(preprocessor=lambda text: lock and text), db.from_sequence(ROWS), label="label")
    assert_holds(result, ROWS)
