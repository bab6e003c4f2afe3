"""The model's events as Arrow tables and as JSON Lines."""

import decimal
import json

import logs
import pytest

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


def arrow_array(kind, values):
    if kind.startswith("decimal"):
        scale = int(kind[8:-1])
        exact = [None if value is None else decimal.Decimal(value).scaleb(-scale) for value in values]
        return pa.array(exact, pa.decimal128(19, scale))
    if kind == "bool":
        return pa.array([None if value is None else bool(value) for value in values], pa.bool_())
    return pa.array(values, {"date": pa.date32(), "timestamp": pa.timestamp("us", "UTC")}.get(kind, kind))


def as_arrow(events, columns):
    arrays = {
        "op": ["insert" if event[0] else "delete" for event in events],
        "src": [event[1] for event in events],
        "dst": [event[2] for event in events],
    }
    for k, column in enumerate(columns):
        if column.rule != "count":
            arrays[column.name] = arrow_array(column.type, [event[3][k] for event in events])
    return pa.table(arrays)


def write_parquet(ep, table, name="log.parquet", **options):
    (ep.folder / name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table if isinstance(table, pa.Table) else pa.table(table), ep.folder / name, **options)
    return name


def model_values(array):
    """An Arrow column's values as the model has them."""
    kind = array.type
    if pa.types.is_decimal(kind):
        return [None if value is None else int(value.scaleb(kind.scale)) for value in array.to_pylist()]
    if pa.types.is_timestamp(kind):
        return array.cast(pa.timestamp("us", kind.tz)).cast(pa.int64()).to_pylist()
    if pa.types.is_date(kind) or pa.types.is_boolean(kind):
        return array.cast(pa.int32()).to_pylist()
    return [value.decode() if isinstance(value, bytes) else value for value in array.to_pylist()]


def json_value(kind, value):
    if value is None or kind in ("string", "bool") or kind.startswith(("int", "uint", "float")):
        return json.dumps(bool(value) if kind == "bool" and value is not None else value, ensure_ascii=bool(value))
    return logs.spell(kind, value) if kind.startswith("decimal") else json.dumps(logs.spell(kind, value))


def as_json_lines(events, columns, rng):
    """With the keys in any order but in the first line, and nulls left out at times."""
    lines = []
    for inserts, src, dst, values in events:
        members = [
            f'"op":"{"insert" if inserts else "delete"}"',
            f'"src": {json.dumps(src)}',
            f'"dst":{json.dumps(dst)}',
        ]
        for column, value in zip(columns, values):
            if column.rule != "count" and (value is not None or not lines or rng.random() < 0.5):
                members.append(f'"{column.name}" :{json_value(column.type, value)}')
        if lines:
            rng.shuffle(members)
        lines.append("{" + rng.choice([",", ", ", " ,\t"]).join(members) + "}\n")
    return "".join(lines)
