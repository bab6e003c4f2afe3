"""Writes a small Parquet file of each encoding and codec into a corpus. A CRC would shield its page from the fuzzer."""

import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

SEEDS = [
    (["a", None, "abc"], None, "none"),
    (["a", None, "abc"], "PLAIN", "snappy"),
    (["ab", None, "abc"], "DELTA_BYTE_ARRAY", "none"),
    (["a", None, "abc"], "DELTA_LENGTH_BYTE_ARRAY", "none"),
    ([5, None, -70000], "DELTA_BINARY_PACKED", "none"),
    ([0.5, None, 1e300], "BYTE_STREAM_SPLIT", "zstd"),
    ([True, None, False], "RLE", "none"),
    ([Decimal("1.25"), None, Decimal("-9e20")], "PLAIN", "lz4"),
    ([datetime(2024, 1, 31), None, None], "PLAIN", "gzip"),
    ([{"y": 1}, None, {"y": None}], None, "brotli"),
]

for number, (values, encoding, codec) in enumerate(SEEDS):
    with (Path(sys.argv[1]) / f"parquet{number}").open("wb") as seed, pa.BufferOutputStream() as file:
        pq.write_table(
            pa.table({"src": [1, 2, 3], "dst": [4, 5, 6], "x": values}),
            file,
            compression=codec,
            use_dictionary=not encoding,
            column_encoding=encoding and {"x": encoding},
            data_page_version=f"{1 + number % 2}.0",
            use_deprecated_int96_timestamps=True,
            write_statistics=False,
            store_schema=False,
        )
        seed.write(b"\0\1" + file.getvalue().to_pybytes())
