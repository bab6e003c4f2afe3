"""Seeded random logs, as events for the model and as text for the program."""

import datetime
import decimal
import math
import random

import numpy as np

EPOCH = datetime.datetime(1970, 1, 1)
EXTREME_IDS = [0, -1, 2**32 - 1, 2**32, 2**53 + 1, 2**53, 2**63 - 1, -(2**63)]
AWKWARD_IDS = [
    "007",
    "7",
    "NA",
    "null",
    "1e3",
    "18446744073709551615",
    "#tag",
    " pad ",
    'a"b',
    "x,y",
    "two\nlines",
    "é",
]
AWKWARD_STRINGS = ["", " ", "NA", "\\N", '"', '""', "a,b", "a\nb", "\r\n", '\n"\n', "=1+1", "naïve 日本 🙂", "z" * 300]
INSERT_WORDS = ["insert", "ADD", "Update", "upsert", "I", "u", "+", "1", "+1"]
DELETE_WORDS = ["delete", "DEL", "Remove", "D", "-", "-1"]


def random_value(rng, column):
    kind = column.type
    if rng.random() < 0.15:
        return None
    if kind == "bool":
        return rng.randrange(2)
    if kind == "string":
        return rng.choice(AWKWARD_STRINGS) if rng.random() < 0.4 else f"prefix-word{rng.randrange(30)}"
    if kind.startswith("float"):
        odd = rng.choice([0.0, -0.0, math.nan, math.inf, -math.inf, 1e-40, 1e30])
        value = odd if rng.random() < 0.1 else rng.choice([round(rng.uniform(0, 100), 2), rng.gauss(0, 1e6)])
        return float(np.float32(value)) if kind == "float32" else value
    if kind == "date":
        return rng.randint(-719162, 2932896)
    if kind == "timestamp":
        return rng.randint(-719162 * 86400 * 10**6, 2932897 * 86400 * 10**6 - 1)
    bits = int(kind.lstrip("uint")) if "int" in kind else 64
    low, high = (0, 2**64 - 1) if kind == "uint64" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    if column.rule == "sum":
        return rng.randint(low // 120, high // 120)
    return rng.choice([low, high, 0, rng.randint(low, high), rng.randint(0, 100)])


def random_events(seed, count, columns, vertices=12, strings=False):
    rng = random.Random(seed)
    special = AWKWARD_IDS if strings else EXTREME_IDS
    plain = [f"user-{rng.getrandbits(100):x}" if strings else rng.getrandbits(40) for _ in range(vertices)]
    ids = rng.sample(special, min(len(special), vertices // 2))
    ids += plain[len(ids) :]
    events = []
    for position in range(count):
        known = range(min(len(ids), 2 + position * 2 * len(ids) // count))
        repeats = events and rng.random() < 0.4
        src, dst = rng.choice(events)[1:3] if repeats else (ids[k] for k in rng.choices(known, k=2))
        inserts = rng.random() < 0.75
        if not inserts and rng.random() < 0.2:
            dst = rng.choice(ids)
        events.append((inserts, src, dst, tuple(random_value(rng, column) for column in columns)))
    return events


def with_times(events, step=1, jitter=20):
    """Makes each first value a time: mostly rising, at times far behind, and absent from some deletes."""
    rng, now, timed = random.Random(len(events)), -40, []
    for inserts, src, dst, values in events:
        now += rng.choice([0, 0, 1, 1, 2, 25 if rng.random() < 0.05 else 0])
        time = (now - (rng.randrange(jitter) if rng.random() < 0.4 else 0)) * step
        timed.append((inserts, src, dst, (time if inserts or rng.random() < 0.7 else None, *values[1:])))
    return timed


def quote(text):
    return '"' + text.replace('"', '""') + '"'


def spell(kind, value):
    if value is None:
        return "\\N"
    if kind == "string":
        return value if value.replace("-", "").isalnum() and value != "NA" else quote(value)
    if kind == "bool":
        return "TRUE" if value else "false"
    if kind == "date":
        return (EPOCH + datetime.timedelta(days=value)).date().isoformat()
    if kind == "timestamp":
        return (EPOCH + datetime.timedelta(microseconds=value)).isoformat()
    if kind.startswith("decimal"):
        return f"{decimal.Decimal(value).scaleb(-int(kind[8:-1])):f}"
    return repr(value)


def as_text(events, columns, delimiter=",", newline="\n", blank_lines=False):
    rng = random.Random(len(events))
    given = [(position, column) for position, column in enumerate(columns) if column.rule != "count"]
    rows = [["op", "src", "dst", *(column.name for _, column in given)]]
    for inserts, src, dst, values in events:
        ids = [spell("string", name) if isinstance(name, str) else str(name) for name in (src, dst)]
        fields = [spell(column.type, values[position]) for position, column in given]
        if delimiter != " ":
            fields = ["" if field == "\\N" and rng.random() < 0.5 else field for field in fields]
        rows.append([rng.choice(INSERT_WORDS if inserts else DELETE_WORDS), *ids, *fields])
        if blank_lines and rng.random() < 0.2:
            rows += [[]] * rng.randrange(70)
    return "".join(delimiter.join(row) + newline for row in rows)


def flags(columns, declare=True):
    """The logs' times are not in order, and the model applies events as they come."""
    result = ["--order", "given"] * any(column.name == "time" for column in columns)
    for column in columns:
        if column.rule == "count":
            result += ["--count", column.name]
            continue
        result += ["--combine", f"{column.name}={column.rule}"]
        if declare:
            result += ["--type", f"{column.name}={column.type}"]
    return result
