"""The CPU back end has shortcuts for usual lines and numbers. Shuffled steps take none, and must read the same."""

import random

import h5py
import pytest

ODD_VALUES = [
    *["null", "true", "false", "0", "-0", "007", "7.0", "7.", "-7", "1e3", "1.5e-3", "0.5", "NaN", "-", "nul"],
    *["9" * 20, "1234567.123456789"],
    *['""', '"7"', '"1.5"', '"NA"', '"é"', r'"a\nb"', r'"\u0000"', '"open', "{}", '{"b":1}', " 7", "7 ", ""],
]
SHAPES = [
    '{{"src":{0},"dst":{1},"n":{2},"x":{3},"word":{4},"flag":{5}}}\n',
    '{{ "dst": {1}, "src": {0}, "x": {3}, "more": {{"word": {4}}} }} \r\n',
    '{{"src":{0},"dst":{1},"n":{2},"n":{2}}}\n',
]


def draw_line(rng, shape, odd_share):
    numbers = [rng.randrange(10 ** rng.randrange(1, 19)) for _ in range(3)]
    decimal = f"{rng.randrange(10 ** rng.randrange(1, 10))}.{rng.randrange(10**8):08}"[: -rng.randrange(1, 8)]
    values = [*numbers, decimal, '"' + "w" * rng.randrange(20) + '"', rng.choice(["true", "false"])]
    return shape.format(*(rng.choice(ODD_VALUES) if rng.random() < odd_share else value for value in values))


def known_by(graph):
    with h5py.File(graph.folder / "graph.h5") as f:
        return f["state/inputs/rows"][:].tolist()


@pytest.mark.parametrize("options", [[], ["--ids", "string", "--null", "0", "--keep", "x,word"]])
def test_lines_of_json_that_are_nearly_alike(ep, options):
    rng = random.Random(4)
    stretches = [(SHAPES[0], 0), (SHAPES[1], 0), *((rng.choice(SHAPES), 0.04) for _ in range(30))]
    log = ep.write("".join(draw_line(rng, *stretch) for stretch in stretches for _ in range(110)), "log.jsonl")
    options = options or ["--ids", "int", "--type", "n=int64", "--type", "word=string", "--type", "flag=bool"]
    options += ["--type", "x=float64", "--on-error", "skip", "--order", "given"]
    quick, plain = ep.ingest(log, *options, shuffle=0), ep.ingest(log, *options, shuffle=1, backend="cpu")
    assert quick.digest == plain.digest and known_by(quick) == known_by(plain) and len(quick.edges) > 1500
    rejected = (quick.folder / "rejected.csv").read_bytes()
    assert rejected == (plain.folder / "rejected.csv").read_bytes() and rejected.count(b"\n") > 100


def test_integers_of_every_length_are_known_as_their_text(ep):
    rng = random.Random(2)
    numbers = [n for k in range(19) for n in (10**k - 1, 10**k, -(10**k), rng.randrange(10**k, 2 * 10**k))]
    with h5py.File(ep.folder / "table.h5", "w") as f:
        f.update(src=numbers, dst=numbers[::-1])
    text = "src,dst\n" + "".join(f"{src},{dst}\n" for src, dst in zip(numbers, numbers[::-1]))
    assert known_by(ep.ingest("table.h5")) == known_by(ep.ingest_text(text))
