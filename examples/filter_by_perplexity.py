"""Keeps the rows of a Parquet file whose text a model finds likely. It needs PyArrow.

    ngramx train clean.txt -o clean.ngx
    python examples/filter_by_perplexity.py clean.ngx corpus.parquet kept.parquet --limit 5000

The rows that are kept gain a `perplexity` column. Rows with a null or no words are dropped. The
file is read in batches, so it need not fit in memory.
"""

import argparse
import sys
from pathlib import Path

import ngramx
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


def keep_likely(model: ngramx.Model, corpus: Path, output: Path, column: str, limit: float) -> int:
    """Writes the rows whose perplexity is at most `limit`, and returns how many there were."""
    if output.exists() and output.samefile(corpus):
        raise ValueError(f"the output {output} would overwrite the corpus")
    schema = pq.read_schema(corpus)
    if column not in schema.names:
        raise ValueError(f"set --column to one of {', '.join(schema.names)}")
    # A file that was filtered before gets new perplexities.
    others = [name for name in schema.names if name != "perplexity"]
    field, kept = pa.field("perplexity", pa.float64()), 0
    with (
        pq.ParquetFile(corpus) as reader,
        pq.ParquetWriter(output, pa.schema([*map(schema.field, others), field])) as writer,
    ):
        for batch in reader.iter_batches(columns=others):
            values = pa.array(model.perplexity_batch(batch[column]))
            likely = batch.append_column(field, values).filter(pc.less_equal(values, limit))
            writer.write_batch(likely)
            kept += len(likely)
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description="Filter a Parquet file by perplexity.")
    parser.add_argument("model", type=Path, help="a model of text like the text to keep")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--column", default="text")
    parser.add_argument("--limit", type=float, required=True, help="the highest perplexity to keep")
    arguments = parser.parse_args()
    try:
        model = ngramx.load(arguments.model)
        kept = keep_likely(
            model, arguments.corpus, arguments.output, arguments.column, arguments.limit
        )
    except (ValueError, OSError) as error:
        sys.exit(str(error))
    print(f"Rows kept: {kept}")


if __name__ == "__main__":
    main()
