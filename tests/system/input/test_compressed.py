"""gzip members, bgzip blocks and zstd frames, side by side or as a stream."""

import bz2
import gzip
import random
import struct
import zlib

import pytest
from tables import pa

TEXT = ("src,dst,n\n" + "".join(f"{k % 977},{k * k % 1009},{k}\n" for k in range(60_000))).encode()
FLAGS = ["--combine", "n=sum"]


def zstd(text):
    return pa.compress(text, "zstd", asbytes=True)


def bgzip(text):
    packer = zlib.compressobj(wbits=-15)
    data = packer.compress(text) + packer.flush()
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(data) + 25)
    return header + data + struct.pack("<II", zlib.crc32(text), len(text))


def named_gzip(text):
    return b"\x1f\x8b\x08\x18" + bytes(6) + b"n" * 3000 + b"\0note\0" + gzip.compress(text)[10:]


def with_skippable_frame(text):
    return b"\x50\x2a\x4d\x18\x03\0\0\0abc" + zstd(text)


def in_pieces(pack):
    rng, at, pieces = random.Random(1), 0, []
    while at < len(TEXT):
        pieces.append(pack(TEXT[at : (at := at + rng.choice([0, 1, 700, 9000, 60_000]))]))
    return [*pieces, pack(b"")]  # as bgzip ends


@pytest.mark.parametrize("pack", [bgzip, named_gzip, zstd, with_skippable_frame])
def test_pieces(ep, pack):
    digest, pieces = ep.ingest_text(TEXT, *FLAGS).digest, in_pieces(pack)
    assert ep.ingest_text(b"".join(pieces), *FLAGS, threads=3).digest == digest
    assert ep.ingest("-", *FLAGS, stdin=b"".join(pieces) + bytes(99), threads=1).digest == digest
    assert "cut off" in ep.refuse_text(b"".join(pieces)[:-3], *FLAGS, threads=3)
    longest = max(range(3, len(pieces)), key=lambda k: len(pieces[k]))
    pieces[longest] = pieces[longest][:-40] + bytes(32) + pieces[longest][-8:]
    assert "damaged" in ep.refuse_text(b"".join(pieces), *FLAGS, threads=3)


def test_text_past_the_head_in_small_slices(ep):
    rows = "".join(f'{k % 50},{k % 49},"{"x" * (k * 7919 % 40_000)}\n"\n' for k in range(700))
    text = ("src,dst,s\n" + rows).encode()
    digest = ep.ingest_text(text).digest
    assert ep.ingest_text(gzip.compress(text, 1), slice_bytes=1_500_000, ranks=2).digest == digest
    assert ep.ingest_text(zstd(text[:9_000_000]) + zstd(text[9_000_000:]), slice_bytes=5_000_000).digest == digest


@pytest.mark.parametrize("threads", [1, 3])
def test_bgzip_that_is_cut_between_blocks(ep, threads):
    whole = ep.ingest_text(TEXT, *FLAGS)
    ep.run("export", whole.folder, "-o", "edges.csv.gz")
    packed = (ep.folder / "edges.csv.gz").read_bytes()
    assert ep.ingest_text(packed + packed[-28:], threads=threads).edges == whole.edges
    for cut in (struct.unpack_from("<H", packed, 16)[0] + 1, len(packed) - 28):
        assert "is cut off" in ep.refuse_text(packed[:cut], threads=threads)


def test_bzip2_of_any_level_is_named(ep):
    assert "bzcat" in ep.refuse_text(bz2.compress(TEXT, 1))
