"""--delimiter, --quote, --escape and --comment, against a writer that shares no code with the reader."""

import csv
import io
import random

import pytest

ESCAPES = {"\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\", "\b": "\\b"}


def write_field(text, delimiter, quote, escapes, chance):
    if quote and not (escapes and chance.random() < 0.5):
        inner = text.replace("\\", "\\\\") if escapes else text
        return quote + inner.replace(quote, ("\\" if escapes and chance.random() < 0.5 else quote) + quote) + quote
    if not escapes:
        return text
    bare = chance.random() < 0.5  # a backslash before the character itself, as MySQL writes
    marks = f" \t\n\r\\!{delimiter}{quote}"
    return "".join("\\" + c if c in marks and (bare or c not in ESCAPES) else ESCAPES.get(c, c) for c in text)


@pytest.mark.parametrize(
    "delimiter, quote, escapes, comment",
    [
        (",", '"', True, ""),
        ("\t", "", True, "!"),
        (" ", "'", True, "!"),
        (",", "'", False, "!"),
        ("|", "", False, ""),
        ("::", '"', False, ""),
        ("::", '"', True, "!"),
        (" -> ", '"', False, "!"),
        ("|~|~|~|~", "'", True, ""),
    ],
)
def test_random_text_in_each_syntax(ep, delimiter, quote, escapes, comment):
    chance = random.Random(len(delimiter) + escapes)
    pieces = ["a", "é", "n", "!", '"', "'", "\\", "x" * 70]
    if quote or escapes:
        pieces += [" ", "\t", "\n", "\r\n", "\b", delimiter, *delimiter]
    edges, text = {}, delimiter.join(["src", "dst", "note"]) + "\n"
    for k in range(400):
        src, note = ("".join(chance.choices(pieces, k=chance.randrange(1, 6))) for _ in range(2))
        row = (f"v{src}v", f"w{k}", f"{note}v")
        edges[row[:2]] = row[2:]
        fields = [write_field(field, delimiter, quote, escapes, chance) for field in row]
        if len(delimiter) > 1 and k % 3 == 0:  # a part of the delimiter is an ordinary character, and opens no quote
            fields[1] += delimiter[-1] + quote + "x"
            edges[row[0], f"w{k}{delimiter[-1]}{quote}x"] = edges.pop(row[:2])
            if fields[1][0] == quote:
                fields[1] = f"w{k}{delimiter[-1]}{quote}x"
        text += delimiter.join(fields) + chance.choice(["\n", "\r\n"])
        if comment and k % 7 == 0:
            text += chance.choice(["", " "]) + f"! a{delimiter}{quote}remark {'.' * (k % 90)}\\\n"
    flags = ["--delimiter", delimiter, "--quote", quote or "none", "--comment", comment or "none"]
    assert ep.agree(ep.write(text), *flags, "--escape", "backslash" if escapes else "none").edges == edges


def test_what_the_csv_module_escapes(ep):
    notes = ['a "b" c', "d,e", "f\\g", "h\ni"]
    out = io.StringIO()
    csv.writer(out, escapechar="\\", quoting=csv.QUOTE_NONE).writerows((k, 9, note) for k, note in enumerate(notes))
    graph = ep.ingest_text(
        "src,dst,note\n" + out.getvalue() + "4,9,\\N\n5,9,\\\\N\n6,9,C:\\data\n", "--escape=backslash"
    )
    assert graph.column("note") == [*notes, None, "\\N", "C:\\data"]


def test_an_input_is_known_in_any_syntax(ep):
    folder = ep.ingest_text('src,dst,note\n1,2,"a ""b"",\tc"\n').folder
    again = ep.write('src::dst::note\n1::2::a "b",\\tc\n')
    flags = ["--delimiter", "::", "--quote", "none", "--escape", "backslash"]
    assert "applied already" in ep.error("ingest", again, *flags, "--from", folder, "-o", "twice")


def test_dropped_fields_are_hidden_between_long_delimiters(ep):
    graph = ep.ingest_text("src<>pin<>dst\n1<>secret<>\n", "--delimiter", "<>", "--keep", "", "--on-error", "skip")
    assert '"1<>*<>"' in (ep.folder / graph.folder / "rejected.csv").read_text()


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--delimiter", "tabs"], "no word"),
        (["--delimiter", "-" * 9], "up to 8 bytes"),
        (["--delimiter", '"'], "both use"),
        (["--delimiter", "¦", "--escape", "backslash"], "starts with an ASCII mark"),
        (["--quote", "#", "--comment", "#"], "both use"),
        (["--quote", "''"], "one ASCII"),
        (["--escape", "\\"], "none or backslash"),
        (["--directed", "--undirected"], "contradict"),
        (["--src-prefix", "u", "--ids", "int"], "contradicts"),
    ],
)
def test_wrong_usage(ep, flags, words):
    assert words in ep.refuse_text("src,dst\n1,2\n", *flags, status=2)


def test_prefixes_part_two_sides_and_carry_over(ep):
    graph = ep.agree(ep.write("op,src,dst\ni,1,1\ni,1,2\ni,2,1\nd,1,2\n"), "--src-prefix", "user ", "--dst-prefix", "é")
    assert graph.ids == ["user 1", "é1", "é2", "user 2"] and list(graph.edges) == [("user 1", "é1"), ("user 2", "é1")]
    later = ep.ingest_text("op,src,dst\nd,1,1\ni,2,x\n", "--from", graph.folder)
    assert list(later.edges) == [("user 2", "é1"), ("user 2", "éx")]
    assert list(ep.ingest_text("1 1\n", "--dst-prefix", "b").edges) == [("1", "b1")]
    numbers = ep.ingest_text("1 1\n").folder
    assert "contradicts" in ep.refuse_text("2 2\n", "--from", numbers, "--src-prefix", "u", status=2)


def test_quiet_leaves_warnings_errors_and_results(ep):
    clean = ep.run("ingest", ep.write("src,dst\n1,2\n"), "-o", "g", "--quiet", ranks=2, progress_ms=0)
    assert b"2 vertices" in clean.stdout and "edgepack: " not in clean.stderr.replace("edgepack: warning", "")
    assert ep.run("export", "g", "--quiet").stderr == ""
    log = ep.ingest_text("src,dst\n1,2\n3\n", "--quiet", "--on-error", "skip").log
    assert log.count("\n") == 1 and "skipped 1 bad row" in log
    assert "line 3" in ep.refuse_text("src,dst\n1,2\n3\n", "--quiet")
