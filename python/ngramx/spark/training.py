"""What runs on the driver: the shuffles between the engine's steps."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from pyspark import StorageLevel
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import NumericType, StringType

from .. import _native, _options, _tasks
from .._options import FilePath
from .._sources import ColumnName, CountName
from .._sources.tables.choice import Wanted
from ..errors import OptionError
from ..model import Model
from ._frames import fetch, find
from ._steps import SCHEMA, Step

# A key's windows fit the default memory of a task, with room for skew.
_WINDOWS_A_KEY = 8_000_000
# The driver's JVM holds one fetched partition at a time.
_BYTES_A_FETCH = 32 << 20
# A key's words must reach the driver in one fetch, in case their task is retried between two.
_WORD_KEYS = 1024


def train(
    dataframe: DataFrame,
    order: int = 5,
    *,
    text: ColumnName = None,
    count: CountName = None,
    tokenizer: str = "query",
    smoothing: str = "kneser-ney",
    prune: Iterable[int] | None = None,
    max_vocab: int | None = None,
    weights: str = "count",
    partitions: int | None = None,
    memory: int | str = "1GB",
    driver_memory: int | str | None = None,
    temp_dir: FilePath | None = None,
    output: FilePath | None = None,
) -> Model:
    """Trains on the executors, and gives the same file as `ngramx.train`.

    Args:
        dataframe: The log. It is read once.
        partitions: The tasks after each shuffle. By default as many as the log has
            partitions or the cluster has cores, and more where the n-grams need them.
        memory: The budget of each task, which is outside the executor's JVM.
        driver_memory: The budget on the driver. By default half of what is available.
        temp_dir: Where the driver spills. Tasks use Spark's local folders.
        output: A path on the driver.

    The other options are those of `ngramx.train`.
    """
    prune = list(prune) if isinstance(prune, Iterable) and not isinstance(prune, str) else prune
    chosen = (order, tokenizer, smoothing, weights, prune, max_vocab)
    settings, file = _options.settings(*chosen), _options.output(output)
    _options.job(memory=memory)
    if _options.whole_or_none("partitions", partitions) == 0:
        raise OptionError("partitions must be at least 1")

    def on_driver[T](
        start: Callable[[_native.Pipe, _native.Job], "_native.Task[T]"], parcels: DataFrame
    ) -> T:
        job = _options.job(None, driver_memory, temp_dir, file)
        pipe = _native.Pipe("bytes", fetch(parcels, "parcel"))
        return _tasks.run(job, start(pipe, job), [pipe])

    _native.check_output(file, _options.job(None, driver_memory, temp_dir, file))
    is_text = [isinstance(field.dataType, StringType) for field in dataframe.schema]
    choice = Wanted(text, count).choose("the frame", dataframe.columns, is_text)
    kinds = {"text": StringType, "count": NumericType}
    log = dataframe.select(
        *(
            find(dataframe, option, choice.names[at], kinds[option]).alias(option)
            for option, at in zip(kinds, choice.used, strict=False)
        )
    )
    context = dataframe.sparkSession.sparkContext
    keys = partitions or max(context.defaultParallelism, log.rdd.getNumPartitions())
    step = Step("count_queries", keys, memory, chosen)

    with ExitStack() as cleanup:

        def keep(frame: DataFrame) -> DataFrame:
            cleanup.callback(frame.unpersist)
            return frame.persist(StorageLevel.DISK_ONLY)

        def for_driver(frame: DataFrame, *cut_by: str) -> DataFrame:
            """Computes a frame on all the executors, and orders it in parts that are small."""
            size = keep(frame).agg(functions.sum(functions.length("parcel"))).collect()[0][0] or 0
            parts = frame.repartitionByRange(1 + size // _BYTES_A_FETCH, "key", *cut_by)
            return parts.sortWithinPartitions("key", "number")

        counted = _shuffle(log.mapInArrow(partial(step.on_text, choice), SCHEMA), keys)
        merged = keep(counted.mapInArrow(replace(step, name="merge_queries").on_parcels, SCHEMA))
        is_query = functions.col("key") == _native.QUERIES
        words = _shuffle(merged.where(~is_query), keys)
        words = words.mapInArrow(
            replace(step, name="merge_words", keys=_WORD_KEYS).on_parcels, SCHEMA
        )
        plan = on_driver(partial(_native.make_plan, settings), for_driver(words))

        plan.check_fit(_options.job(1, memory))
        shared = context.broadcast(plan)
        cleanup.callback(shared.destroy)
        tasks = partitions or max(keys, plan.window_count() // _WINDOWS_A_KEY)
        # Spark hashes keys to tasks, so a few for each task even out the load.
        step = replace(step, name="windows", keys=2 * tasks, plan=shared)
        windows = merged.where(is_query).mapInArrow(step.on_parcels, SCHEMA)
        windows = keep(_shuffle(windows, tasks).sortWithinPartitions("key"))
        surveys = windows.mapInArrow(replace(step, name="survey").on_each_key, SCHEMA)
        survey = on_driver(_native.add_surveys, for_driver(surveys))

        pieces = windows.mapInArrow(replace(step, name="build", survey=survey).on_each_key, SCHEMA)
        return Model._of(
            on_driver(partial(_native.assemble, plan, survey, file), for_driver(pieces, "number")),
            file,
        )


def _shuffle(parcels: DataFrame, tasks: int) -> DataFrame:
    return parcels.repartition(tasks, "key")
