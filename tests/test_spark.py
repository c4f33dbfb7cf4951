"""Spark, on a real cluster of two executor processes."""

import os
import shutil
import sys
from pathlib import Path

import ngramx
import pytest
from corpora import parquet, zipf_log
from running import ROOT, fenced

if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
    pytest.skip("Spark needs Java 17, and there is no java here", allow_module_level=True)
pyspark = pytest.importorskip("pyspark", reason="needs the extra ngramx[spark]")

import ngramx.spark  # noqa: E402

LOG = [*zipf_log(1, 3000, 60_000), ("Скачать  БЕЗ регистрации", 2**40), ("", 2), ("never", 0)]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_DIRS", str(folder))
        session = (
            pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .getOrCreate()
        )
        session.sparkContext.setLogLevel("OFF")
        yield session
        session.stop()


@pytest.fixture(scope="module")
def log(spark):
    return spark.createDataFrame(LOG, "`search.term` string, hits long").repartition(3).cache()


def local_bytes(source, **options):
    ngramx.train(source, output="local.ngx", **options)
    return Path("local.ngx").read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        {"smoothing": "stupid-backoff", "tokenizer": "chars", "order": 4},
        {},
        {"order": 3, "prune": [1, 1, 2], "max_vocab": 900, "weights": "log"},
        {"order": 1, "tokenizer": "verbatim"},
    ],
)
def test_the_file_is_that_of_one_machine(log, options):
    model = ngramx.spark.train(log, text="search.term", count="hits", output="a.ngx", **options)
    assert Path("a.ngx").read_bytes() == local_bytes(LOG, **options)
    assert model.order == options.get("order", 5)


def test_rows_count_once_without_a_count_column(spark):
    queries = ["red shoes", None, "Red shoes", "boots"]
    frame = spark.createDataFrame([(query,) for query in queries], "query string")
    ngramx.spark.train(frame, partitions=3).save("a.ngx")
    assert Path("a.ngx").read_bytes() == local_bytes(queries)


def test_retried_tasks_count_nothing_twice(log, monkeypatch, tmp_path):
    class FailsOnce(ngramx.spark.training.Step):
        def _run(self, cargo, items):
            yield from super()._run(cargo, items)
            task = pyspark.TaskContext.get()
            if task.attemptNumber() == 0:
                (tmp_path / f"failed-{self.name}").touch()
                raise RuntimeError("lost after doing all its work")

    monkeypatch.setattr(ngramx.spark.training, "Step", FailsOnce)
    ngramx.spark.train(log, count="hits", memory="32MB", output="a.ngx")
    assert len(list(tmp_path.glob("failed-*"))) == 6
    assert Path("a.ngx").read_bytes() == local_bytes(LOG)


def test_bad_options_fail_before_any_work(log):
    for options, cause in [
        ({"text": "query"}, "'search.term', 'hits'"),
        ({"text": "hits"}, "bigint"),
        ({"count": "search.term"}, "same column"),
        ({"order": 33}, "order"),
        ({"partitions": 0}, "partitions"),
    ]:
        with pytest.raises(ngramx.OptionError, match=cause):
            ngramx.spark.train(log, **options)
    with pytest.raises(FileNotFoundError, match="missing"):
        ngramx.spark.train(log, output="missing/a.ngx")


@pytest.mark.parametrize("count", [1.5, -1.0])
def test_a_bad_count_leaves_no_model(spark, count):
    frame = spark.createDataFrame([("a", 1.0), ("b", count)], "query string, n double")
    with pytest.raises(pyspark.errors.PythonException, match="whole number"):
        ngramx.spark.train(frame, count="n", output="a.ngx")
    assert not Path("a.ngx").exists()


def test_a_table_is_read_as_on_one_machine(spark):
    rows = [("x", "red shoes", 3), ("y", "boots", None), ("z", "Total: all", 4)]
    folder = str(Path("log").absolute())
    spark.createDataFrame(rows, "page string, Query string, Count long").write.parquet(folder)
    ngramx.spark.train(spark.read.parquet(folder), output="a.ngx")
    assert Path("a.ngx").read_bytes() == local_bytes(folder)
    assert ngramx.load("a.ngx").info["queries"] == 4


def test_score_and_fill_add_a_column(spark, demo):
    rows = [
        (1, "Download without sms", "download without *"),
        (2, None, None),
        (3, "", "скачать *"),
    ]
    frame = spark.createDataFrame(rows, "id int, query string, pattern string")
    frame = ngramx.spark.fill(ngramx.spark.score(frame, demo, "query"), demo, "pattern", k=2)
    found = frame.orderBy("id").collect()
    assert frame.columns == ["id", "query", "pattern", "score", "fills"]
    assert [row.score for row in found] == [demo.score(rows[0][1]), None, demo.score("")]
    assert found[1].fills is None
    for row in found[::2]:
        expected = [(fill.word, fill.score, fill.text) for fill in demo.fill(row.pattern, 2)]
        assert list(map(tuple, row.fills)) == expected
    with pytest.raises(ngramx.OptionError, match="name="):
        ngramx.spark.score(frame, demo, "query")


def test_a_model_is_shipped_once_and_survives_its_file_being_replaced(spark):
    frame = spark.createDataFrame([("red shoes",)], "query string")
    old = ngramx.train(["red shoes"], output="a.ngx")
    before = len(spark.sparkContext.listFiles)
    frame = ngramx.spark.score(ngramx.spark.score(frame, "a.ngx"), old, name="again")
    assert len(spark.sparkContext.listFiles) == before + 1
    new = ngramx.train(["blue boots"], output="a.ngx")
    row = ngramx.spark.score(frame, "a.ngx", name="new").first()
    assert row.score == row.again == old.score("red shoes") != new.score("red shoes") == row.new


def test_a_vocabulary_too_large_for_the_tasks_names_max_vocab(spark):
    frame = spark.range(100_000).selectExpr("cast(id as string) query")
    with pytest.raises(ngramx.BudgetError, match="max_vocab"):
        ngramx.spark.train(frame, memory="32MB")


def test_the_driver_can_fetch_more_than_its_heap_holds(spark):
    heap, size = spark._jvm.java.lang.Runtime.getRuntime().maxMemory(), 250_000
    rows = heap // size + 500
    frame = spark.range(rows, numPartitions=40).selectExpr(f"binary(repeat('x', {size})) parcel")
    assert sum(map(len, ngramx.spark._frames.fetch(frame, "parcel"))) == rows * size


def test_the_manuals_example(spark):
    parquet("logs/part.parquet", query=["red shoes", "red boots"], hits=[9, 2])
    names = {
        "spark": spark,
        "candidates": spark.createDataFrame([("red shoes",)], "query string"),
        "templates": spark.createDataFrame([("red *",)], "pattern string"),
    }
    code = fenced((ROOT / "docs" / "spark.md").read_text(encoding="utf-8"), "py")
    # The cluster resolves a relative path in the folder that it was started in.
    exec(code.replace('"logs/"', repr(str(Path("logs").absolute()))), names)
    assert names["scored"].first().score == ngramx.load("queries.ngx").score("red shoes")
    assert names["filled"].first().fills[0].word == "shoes"
