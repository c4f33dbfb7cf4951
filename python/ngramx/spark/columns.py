"""Adds a column of scores or of fills to a data frame."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark import SparkContext, SparkFiles
from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType, DataType, DoubleType, StringType, StructField, StructType

from .. import _options
from .._options import FilePath
from ..errors import OptionError
from ..model import Model, load
from ._frames import text_column

_FILL = StructType().add("word", StringType()).add("score", DoubleType()).add("text", StringType())
_ARROW_FILL = pa.struct([("word", pa.string()), ("score", pa.float64()), ("text", pa.string())])

_shipped: WeakKeyDictionary[SparkContext, set[str]] = WeakKeyDictionary()


def score(
    dataframe: DataFrame,
    model: Model | FilePath,
    text: str | None = None,
    *,
    name: str = "score",
    bos: bool = True,
    eos: bool = True,
) -> DataFrame:
    """Adds the column `name`: the log10 probability of each text, or null for a null.

    `model` is a `Model` or a path on the driver. `text` is by default the only string column.
    """

    def compute(model: Model, texts: pa.Array) -> pa.Array:
        scores = model.score_batch(texts, bos=bos, eos=eos, threads=1)
        return pa.array(scores, from_pandas=True)

    return _add(dataframe, model, text_column(dataframe, "text", text), name, DoubleType(), compute)


def fill(
    dataframe: DataFrame,
    model: Model | FilePath,
    pattern: str | None = None,
    k: int = 10,
    *,
    name: str = "fills",
) -> DataFrame:
    """Adds the column `name`: each pattern's best `k` fills, as `word`, `score` and `text`."""
    _options.whole("k", k)

    def compute(model: Model, patterns: pa.Array) -> pa.Array:
        found = model.fill_batch(patterns, k, threads=1)
        rows = [
            None if best is None else [(fill.word, fill.score, fill.text) for fill in best]
            for best in found
        ]
        return pa.array(rows, pa.list_(_ARROW_FILL))

    column = text_column(dataframe, "pattern", pattern)
    return _add(dataframe, model, column, name, ArrayType(_FILL), compute)


def _add(
    frame: DataFrame,
    model: Model | FilePath,
    source: str,
    name: str,
    kind: DataType,
    compute: Callable[[Model, pa.Array], pa.Array],
) -> DataFrame:
    if name.lower() in map(str.lower, frame.columns):
        raise OptionError(f"the frame already has a column {name!r}: choose another with name=")
    file = _ship(
        model if isinstance(model, Model) else load(model), frame.sparkSession.sparkContext
    )

    def add(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in filter(len, batches):
            yield batch.append_column(name, compute(_mapped(SparkFiles.get(file)), batch[source]))

    return frame.mapInArrow(add, StructType([*frame.schema, StructField(name, kind)]))


def _ship(model: Model, context: SparkContext) -> str:
    """Has Spark copy the model to each executor once, and returns the copy's name.

    Executors fetch it when they need it, perhaps much later. So it is served from a private
    copy, and named by its contents, in case the user's file is replaced meanwhile.
    """
    name, shipped = f"ngramx-{model._fingerprint():016x}.ngx", _shipped.setdefault(context, set())
    if name not in shipped:
        folder = tempfile.mkdtemp(prefix="ngramx-", dir=SparkFiles.getRootDirectory())
        model.save(Path(folder, name))
        context.addFile(str(Path(folder, name)))
        shipped.add(name)
    return name


@cache
def _mapped(path: str) -> Model:
    """One checked mapping for each worker process. The processes of a machine share its pages."""
    return load(path)
