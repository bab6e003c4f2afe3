"""A cut, damaged or lying Parquet file is refused quickly, and changes nothing. Each is built byte by byte."""

import os
import random
import struct
import subprocess
import sys
import zlib

import pytest
from conftest import contents, only_error
from tables import as_arrow, write_parquet
from test_parquet import COLUMNS, EVENTS, OPTIONS

THOROUGH = os.environ.get("EDGEPACK_THOROUGH")
GZIP, DICTIONARY_PAGE, BIT_PACKED, RLE_DICTIONARY = 2, 2, 4, 8


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def thrift(value):
    """Its type and its bytes. A dict is a struct, and every integer 64 bits wide."""
    if isinstance(value, int):
        return 6, varint(value << 1 ^ value >> 63)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        return 9, b"\xfc" + varint(len(value)) + b"".join(thrift(item)[1] for item in value)
    fields = ((key, *thrift(item)) for key, item in value.items())
    return 12, b"".join(bytes([kind]) + varint(2 * key) + data for key, kind, data in fields) + b"\0"


def page(data, rows, size=None, kind=0, encoding=0, levels=3):
    details = {7: {1: rows, 2: 0}} if kind == DICTIONARY_PAGE else {5: {1: rows, 2: encoding, 3: levels, 4: 3}}
    return thrift({1: kind, 2: len(data) if size is None else size, 3: len(data), **details})[1] + data


def numbers(*values):
    return struct.pack(f"<{len(values)}q", *values)


TWO = page(numbers(1, 2), 2)


def parquet(pages=TWO, rows=2, claimed=None, codec=0, optional=0, offset=4, nesting=0):
    """Both src and dst have these pages."""
    facts = {1: 2, 4: codec, 5: rows, 6: len(pages), 7: len(pages), 9: offset}
    groups = [{3: 0, 4: b"s", 5: 1}] * nesting
    schema = [{4: b"root", 5: 2}, {1: 2, 3: optional, 4: b"src"}, *groups, {1: 2, 3: optional, 4: b"dst"}]
    footer = thrift({2: schema, 3: rows if claimed is None else claimed, 4: [{1: [{3: facts}] * 2, 3: rows}]})[1]
    return b"PAR1" + pages + footer + struct.pack("<I", len(footer)) + b"PAR1"


def zeros(megabytes):
    packer = zlib.compressobj(1, wbits=31)
    return b"".join(packer.compress(bytes(1 << 20)) for _ in range(megabytes)) + packer.flush()


LIES = {
    "cut": (lambda: parquet()[:-9], "is cut off"),
    "a long footer": (lambda: parquet()[:-8] + b"\xff\xff\xff\x7fPAR1", "footer would be longer"),
    "2^60 rows": (lambda: parquet(rows=2**60), "more than 2^48 rows"),
    "2^40 rows": (lambda: parquet(rows=2**40), "row 3, column 1 (src): the file is damaged"),
    "other rows": (lambda: parquet(claimed=1), "other rows than its row groups"),
    "fewer rows": (lambda: parquet(TWO * 2), "more rows than its row group"),
    "fewer values": (lambda: parquet(page(numbers(1), 2)), "too few"),
    "a place outside": (lambda: parquet(offset=2**50), "outside the file"),
    "an endless page": (lambda: parquet(page(zeros(64), 2, size=16), codec=GZIP), "does not decompress"),
    "a huge page": (lambda: parquet(page(zeros(1), 2, size=2**31 - 1), codec=GZIP), "512 MiB, which is the limit"),
    "deep columns": (lambda: parquet(nesting=10_000), "nested more than 64 deep"),
    "only the magic": (lambda: b"PAR1" + b"\xcc" * 99_999 + struct.pack("<I", 99_999) + b"PAR1", "not"),
    "a deep footer": (
        lambda: b"PAR1" + b"\x1c" * 99_999 + struct.pack("<I", 99_999) + b"PAR1",
        "footer cannot be read",
    ),
    "a code past the dictionary": (
        lambda: parquet(page(numbers(1), 1, kind=DICTIONARY_PAGE) + page(b"\x01\x03\x02", 2, encoding=RLE_DICTIONARY)),
        "row 2, column 1 (src): the file is damaged",
    ),
    "no dictionary": (lambda: parquet(page(b"\x01\x04\x00", 2, encoding=RLE_DICTIONARY)), "not in its dictionary"),
    "a new encoding": (lambda: parquet(page(numbers(1, 2), 2, encoding=77)), "doesn't know"),
    "encryption": (lambda: b"PARE" + parquet()[4:-4] + b"PARE", "encrypted"),
}


def test_the_file_without_lies_is_good(ep):
    assert set(ep.ingest_text(parquet()).edges) == {(1, 1), (2, 2)}
    old_levels = page(b"\xa0" + numbers(5, 6), 3, levels=BIT_PACKED)
    assert set(ep.ingest_text(parquet(old_levels, rows=3, optional=1)).edges) == {(5, 5), (6, 6)}


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_changes_nothing(ep, lie):
    make, cause = LIES[lie]
    ep.ingest_text("src,dst\n7,8\n", out="graph")
    arguments = ["ingest", ep.write(make(), "log.parquet"), "--from", "graph", "-o", "graph", "--on-error", "skip"]
    before = contents(ep.folder)
    message = ep.error(*arguments, ranks=1 + len(lie) % 3, slice_bytes=2**20)
    assert message.startswith("log.parquet") and cause in message and contents(ep.folder) == before


def test_an_endless_page_takes_little_memory(ep):
    log = ep.write(parquet(page(zeros(600), 2, size=16), codec=GZIP))
    ep.backend = "cpu"  # CUDA's own memory would drown the figure
    # A child starts with its parent's peak, so the parent is a small one.
    measure = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    command = [sys.executable, "-Sc", measure, *ep.command(["ingest", log, "-o", "graph"])]
    result = subprocess.run(command, cwd=ep.folder, capture_output=True, check=True, timeout=120)
    assert b"does not decompress" in result.stderr and int(result.stdout) < 400_000


@pytest.mark.parametrize("options", ["plain", "prefixes", "a full dictionary"])
def test_changed_bytes_never_crash(ep, options):
    path = ep.folder / write_parquet(ep, as_arrow(EVENTS[:120], COLUMNS), **OPTIONS[options] | {"compression": "none"})
    whole, rng = path.read_bytes(), random.Random(options)
    for _ in range(1500 if THOROUGH else 8):
        damaged = bytearray(whole)
        for _ in range(rng.choice([1, 4])):
            damaged[rng.randrange(len(whole))] = rng.choice([0, 1, 127, 128, 255, rng.randrange(256)])
        path.write_bytes(damaged)
        result = ep.run("ingest", path, "--dry-run", "--on-error", "skip", status=None)
        assert result.returncode == 0 or (result.returncode in (1, 2) and only_error(result))
