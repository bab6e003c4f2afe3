"""Text that could be misread is read rightly, or stops with advice that works when it is pasted into a shell."""

import shlex

import h5py
import numpy
import pytest

EDGES = {(1, 2): (5,), (2, 3): (6,)}
ROWS = "1,2,5\n2,3,6\n"
PLAIN = {(1, 2): (), (2, 3): ()}
POSTAL_CODES = {(1, 2): ("10001",), (2, 3): ("02139",), (3, 4): ("K1A",)}
INTEGERS = "".join(f"{k},{k + 1},{k}\n" for k in range(150))

READ = {
    "a comment for a header": ("# made today\n# w,dst,src\n\n5,2,1\n6,3,2\n", EDGES),
    "its names parted otherwise": ("% Columns: source target w\n% ----\n" + ROWS, EDGES),
    "a comment above a header": ("# dst,src,w\nsrc,dst,w\n" + ROWS, EDGES),
    "a sentence": ("# source -> target\n1 2 5\n2 3 6\n", EDGES),
    "another sentence": ("# links from people to\n1 2 5 0\n", {(1, 2): (5, 0)}),
    "a row put out of use": ("#7,8,9\n" + ROWS, EDGES),
    "an infinity first": ("1,2,inf\n2,3,6\n", {(1, 2): (float("inf"),), (2, 3): (6,)}),
    "units": ("src,dst,w\n# w is in euros\n" + ROWS, EDGES),
    "a title": ('Calls from May to June\n"Final" figures; 2024\n,,\nAs of,2024-07-01\nFrom,To,w\n' + ROWS, EDGES),
    "a padded title": ("Payments;;\n;;\nsrc;dst;w\n1;2;5\n2;3;6\n", EDGES),
    "a title over blanks": ("Links from a to b, weighted\n\nsrc dst w\n1 2 5\n2 3 6\n", EDGES),
    "a declared delimiter": ("\ufeffsep=:\n1:2:5\n2:3:6\n", EDGES),
    "a shell's table": (" src | dst | w \n-----+-----+---\n   1 |   2 | 5\n   2 |   3 | 6\n(2 rows)\n\n", EDGES),
    "narrow columns": ("src dst w\n--- --- -\n1   2   5\n2   3   6\n\n2 rows selected.\n", EDGES),
    "rules all round": ("=== ===\nsrc dst\n─── ───\n1 2\n2 3\n=== ===\n", PLAIN),
    "a frame": ("| src | dst | w |\n|---|---|---|\n| 1 | 2 | 5 |\n| 2 | 3 | 6 |\n", EDGES),
    "a frame round other names": ("+---+---+\n| a | b |\n+---+---+\n| 1 | 2 |\n| 2 | 3 |\n+---+---+\n", PLAIN),
    "an index beside an empty column": (",src,dst,\n5,1,2,\n6,2,3,\n", EDGES),
    "a count below names": ("src dst\nann bob\n(1 row)\n", {("ann", "bob"): ()}),
    "a firm called Total": ("src,dst\nShell,BP\nTotal,BP\n", {("Shell", "BP"): (), ("Total", "BP"): ()}),
    "a place called NA": ("src,dst\nZA,BW\nBW,NA\n", {("ZA", "BW"): (), ("BW", "NA"): ()}),
    "a name among numbers": ("src,dst\n1,2\n2,Nancy\n", {("1", "2"): (), ("2", "Nancy"): ()}),
    "a code among numbers": ("src,dst\n1,2\n2,10-20-30\n", {("1", "2"): (), ("2", "10-20-30"): ()}),
    "prose among blanks": ('src dst s\n1 2 "Hi\nhow are you\nbye"\n', {(1, 2): ("Hi\nhow are you\nbye",)}),
    "a word called rows": ("src dst\n2 rows\n3 boats\n", {("2", "rows"): (), ("3", "boats"): ()}),
    "postal codes": ("src,dst,zip\n1,2,10001\n2,3,02139\n3,4,K1A\n", POSTAL_CODES),
    "paths": ("src\tdst\tpath\n1\t2\tC:\\temp\n2\t3\tC:\\Users\n", {(1, 2): ("C:\\temp",), (2, 3): ("C:\\Users",)}),
    "backslashes among commas": ("src,dst,s\n1,2,a\\tb\n", {(1, 2): ("a\\tb",)}),
    "nulls among tabs": ("src\tdst\ts\n1\t2\t\\N\n2\t3\tx\n", {(1, 2): (None,), (2, 3): ("x",)}),
    "lines in a quoted field": ('src\tdst\ts\n1\t2\t"a\nb\tc"\n', {(1, 2): ("a\nb\tc",)}),
    "rows in a field of CSV": ('src,dst,s\n1,2,"a\n3,4,b"\n', {(1, 2): ("a\n3,4,b",)}),
    "floats that meet no integer": ("src,dst\n2.0,2019\n1.10,1.1\n", {("2.0", "2019"): (), ("1.10", "1.1"): ()}),
    "hashes": ("src,dst\n1e3,1000\n2310009E13,ff\n", {("1e3", "1000"): (), ("2310009E13", "ff"): ()}),
    "a directed graph": ("# A directed graph, not undirected and non-bipartite\n1 2\n2 3\n", PLAIN),
    "Fortran": ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 -2.5d+2\n", {(0, 1): (-250.0,)}),
}


@pytest.mark.parametrize("name", READ)
def test_read_without_a_flag(ep, name):
    text, edges = READ[name]
    assert ep.ingest_text(text).edges == edges


# The text, where it stops, and some edges that each piece of advice gives. None stands for an edge that is left out.
STOPS = {
    "an odd cell": (
        "src,dst,unit price\n1,2,9\n2,3,n/a\n3,4,10\n",
        "line 3, column 3 (unit price): 'n/a'",
        {
            "--null n/a": {(2, 3): (None,), (3, 4): (10,)},
            "--type 'unit price'=string": {(2, 3): ("n/a",)},
            "--type 'unit price'=int64 --on-error skip": {(2, 3): None, (1, 2): (9,)},
        },
    ),
    "a late odd cell": (
        "src,dst,w\n" + INTEGERS + "7,7,007\n8,8,it's\n",
        "line 153",
        {"--null 'it'\\''s'": {(7, 7): ("007",), (8, 8): (None,)}},
    ),
    "a quoted odd cell": (
        'src,dst,w\n1,2,0.5\n2,3,"?"\n3,4,2\n',
        "line 3",
        {"--null '?' --type w=float64": {(2, 3): (None,)}},
    ),
    "an odd cell among decimal commas": (
        "src;dst;w\n1;2;0,5\n2;3;k.A.\n3;4;2,25\n",
        "line 3",
        {"--null k.A.": {(3, 4): (2.25,)}},
    ),
    "spaced thousands": ("src;dst;w\n1;2;1\u00a0200,5\n2;3;3'000.5\n", "line 2", {}),
    "tags": (
        "src,dst\nann,#x\n#x,#y\n",
        "line 3",
        {"--comment none": {("#x", "#y"): ()}, "--comment '#'": {("#x", "#y"): None, ("ann", "#x"): ()}},
    ),
    "a tag first": ("%a,b,1\nc,d,2\n", "line 1", {"--comment none": {("%a", "b"): (1,)}}),
    "only tags": ("#a,#b,1\n", "line 1", {"--comment none": {("#a", "#b"): (1,)}}),
    "a row put out of use": (ROWS + "#7,8,9\n", "line 3", {"--comment '#'": EDGES}),
    "a stray quote": (
        'src\tdst\tsize\n1\t2\t"5\n2\t3\t7"\n',
        "line 2",
        {"--quote none": {(2, 3): ('7"',)}, "--quote '\"'": {(1, 2): ("5\n2\t3\t7",)}},
    ),
    "a stray quote among blanks": (
        'src dst\r\nsaid "\r\nof the\r\n\r\nend "\r\n',
        "line 2",
        {"--quote none": {("of", "the"): ()}, "--quote '\"'": {("said", "\r\nof the\r\n\r\nend "): ()}},
    ),
    "a second header": (
        "Payments\nsrc,dst\n\npayer's id,payee's id\n1,2\n2,3\n3,1\n",
        "line 4",
        {
            "--skip-lines 4 --columns src,dst": PLAIN,
            "--ids string": {("payer's id", "payee's id"): (), ("1", "2"): ()},
        },
    ),
    "an invisible space": ("src,dst\n1,2\u00a0\n2,3\n3,1\n", "line 2", {"--ids string": {("1", "2\u00a0"): ()}}),
    "thousands in an id": ('src,dst\n1,2\n2,3\n3,"1,001"\n1001,1\n', "line 4", {"--ids string": {("3", "1,001"): ()}}),
    "points in an id": ("src;dst\n1;2\n2;3\n3;1.001.007\n4;1\n", "line 4", {"--ids string": {("3", "1.001.007"): ()}}),
    "a formula as an id": ('src,dst\n1,2\n2,3\n3,="001"\n4,1\n', "line 4", {"--ids string": {("3", '="001"'): ()}}),
    "a drawn delimiter": ("│ src │ dst │\n│ 1   │ 2   │\n│ 2   │ 3   │\n", "'│'", {"--delimiter │": PLAIN}),
    "escapes": (
        "src\tdst\ts\n" + "1\t2\tplain\n" * 120 + "2\t3\ta\\nb\\\\\n",
        "line 122, column 3",
        {"--escape backslash --quote none": {(2, 3): ("a\nb\\",)}, "--escape none": {(2, 3): ("a\\nb\\\\",)}},
    ),
    "apostrophes": (
        "src,dst,w\n'a','b c',1\n",
        "column 1",
        {'--quote "\'"': {("a", "b c"): (1,)}, "--quote '\"'": {("'a'", "'b c'"): (1,)}},
    ),
    "twins": ("src,dst\nann,7.00\n-3,bob\n7,-3.0\n", "'-3' and '-3.0'", {"--ids string": {("7", "-3.0"): ()}}),
    "floats in deletes": ("op,src,dst\ni,1,2\nd,1.0,2.0\n", "delete nothing", {"--ids string": {("1", "2"): ()}}),
    "both spellings and a delete": (
        "op,src,dst\ni,7,1\ni,8.0,a\nd,7.0,1\n",
        "may miss",
        {"--ids string": {("7", "1"): ()}},
    ),
    "a rounded id": ("src,dst\n5,6\n6,1.23457E+15\n", "line 3", {"--ids string": {("6", "1.23457E+15"): ()}}),
    "rounded with a comma": ("src;dst\n5;6\n6;4,1E+12\n", "line 3", {"--ids string": {("5", "6"): ()}}),
    "two sides": (
        "# A bipartite network\n1 1\n",
        "line 1",
        {"--src-prefix a: --dst-prefix b:": {("a:1", "b:1"): ()}, "--src-prefix ''": {(1, 1): ()}},
    ),
    "an undirected graph": (
        "# Nodes: 2\n# Undirected graph\n1 2\n",
        "line 2",
        {"--undirected": {(2, 1): ()}, "--directed": {(2, 1): None}},
    ),
    "undirected edges": ("src,dst,kind\n1,2,UNDIRECTED\n", "column 3", {"--undirected": {(2, 1): ("UNDIRECTED",)}}),
    "a row above the header": ("7,8,9\nsrc,dst,w\n" + ROWS, "line 2", {"--skip-lines 1": EDGES}),
    "a name twice": ("id|id|w\n1|2|5\n2|3|6\n", "'id'", {"--src 1 --dst 2": EDGES}),
    "a dictionary": ("1 2 {'w': 5}\n2 3 {'w': 6}\n", "brackets", {"--keep ''": PLAIN}),
}
BAD_ROWS = {
    "totals": ("src,dst,w\n" + ROWS + "Total:,2,11\n", "line 4", {"--on-error skip": EDGES}),
    "a date stamp": ("src,dst\n1,2\n2,3\nExported,2024-03-01 09:30\n", "line 4", {"--on-error skip": PLAIN}),
    "a short date stamp": (
        "1 2\n2 3\n" * 80 + "Printed 3/1/24\n",
        "line 161",
        {"--on-error skip": PLAIN, "--ids string": {("Printed", "3/1/24"): ()}},
    ),
    "a rule among names": ("src,dst\na,b\n---,---\n", "line 3", {"--on-error skip": {("a", "b"): ()}}),
    "a remark": ("src,dst,w\n1,2,5\n% see below\n2,3,6\n", "line 3", {"--comment '%'": EDGES}),
    "vertices above the edges": ("1 ann\n2 bob\n3 cy\n#\n1 2\n2 3\n", "line 4", {"--skip-lines 4": PLAIN}),
    "an escaped line end": (
        "src\tdst\ts\n1\t2\ta\\\nb\n",
        "line 3",
        {"--escape backslash": {(1, 2): ("a\nb",)}},
    ),
    "an open quote": ('src\tdst\ts\n1\t2\t"a\n', "line 2", {"--quote none": {(1, 2): ('"a',)}}),
    "an escaped quote": ('src,dst,s\n1,2,"\\"a\\""\n', "line 2", {"--escape backslash": {(1, 2): ('"a"',)}}),
    "an escaped comma": ("src,dst,s\n1,2,x\n2,3,a\\,b\n", "line 3", {"--escape backslash": {(2, 3): ("a,b",)}}),
    "a comma in apostrophes": ("src,dst,s\n1,2,x\n2,3,'a,b'\n", "line 3", {'--quote "\'"': {(2, 3): ("a,b",)}}),
    "JSON": ('[\n  {"src": 1, "dst": 2}\n]\n', "JSON", {}),
}


@pytest.mark.parametrize("name", STOPS | BAD_ROWS)
def test_the_advice_works(ep, name):
    text, place, cures = (STOPS | BAD_ROWS)[name]
    message = ep.refuse_text(text, status=2 if name in STOPS else 1)
    assert place in message
    for cure, edges in cures.items():
        assert cure in message
        found = ep.ingest_text(text, *shlex.split(cure)).edges
        assert {edge: found.get(edge) for edge in edges} == edges


@pytest.mark.parametrize("name", ["a late odd cell", "escapes", "twins", "a stray quote", "an invisible space"])
def test_a_stop_is_the_same_however_the_input_is_divided_and_is_not_skipped(ep, name):
    text, place, _ = STOPS[name]
    assert place in ep.stop(ep.write(text), "--on-error", "skip")


def test_numbers_of_one_file_do_not_turn_into_text_by_the_next(ep):
    numbers, words = ep.write("src,dst,w\n" + ROWS, "numbers.csv"), ep.write("src,dst,w\n7,8,high\n", "words.csv")
    assert "words.csv, line 2" in ep.error("ingest", numbers, words, "-o", "no", status=2)
    assert ep.ingest(words, numbers).types == {"w": "string"}


def test_twins_from_two_runs_and_behind_a_prefix(ep):
    folder = ep.ingest_text("src,dst\n7.0,8.0\n").folder
    assert "'8' and '8.0'" in ep.refuse_text("src,dst\n8,9\n", "--from", folder, status=2, ranks=2)
    assert "'b7' and 'b7.0'" in ep.refuse_text("src,dst\n1,7\n1,7.0\n", "--dst-prefix", "b", status=2)
    assert len(ep.ingest_text("src,dst\n7,7.0\n", "--dst-prefix", "b").ids) == 2


def test_an_id_is_no_null_word(ep):
    text = "src,dst,w\n1,2,?\n2,?,6\n"
    assert "line 3, column 2 (dst): the id is '?'" in ep.refuse_text(text, "--null", "?")
    assert ep.ingest_text(text, "--null", "?", "--ids", "string").edges == {("1", "2"): (None,), ("2", "?"): (6,)}


@pytest.mark.parametrize("word", ["NULL", "NA", "None", "nan", "n/a", "<NA>", "(null)", "#REF!", "?", "-", "..."])
def test_missing_ids_among_numbers_do_not_become_a_hub(ep, word):
    text = f"src,dst\n1,2\n4,{word}\n2,3\n"
    message = ep.refuse_text(text)
    assert f"line 3, column 2 (dst): among ids that are numbers, '{word}'" in message and "--ids string" in message
    assert ep.ingest_text(text, "--on-error", "skip").edges == PLAIN
    assert ("4", word) in ep.ingest_text(text, "--ids", "string").edges


def test_a_late_missing_id_is_found_after_the_ids_have_become_strings(ep):
    assert "line 153" in ep.stop(ep.write("src,dst,w\n" + INTEGERS + "x,1,0\n7,NULL,0\n"), status=1)


def test_a_drawn_table_with_a_row_of_types(ep):
    text = (
        "┌─────┬─────┐\n│ src │ dst │\n│ int │ int │\n├─────┼─────┤\n│ 1 │ 2 │\n│ 2 │ 3 │\n│ 3 │ 1 │\n└─────┴─────┘\n"
    )
    cure = ["--skip-lines", "3", "--columns=-,src,dst,-"]
    assert " ".join(cure) in ep.refuse_text(text, "--delimiter", "│", status=2)
    assert ep.ingest_text(text, "--delimiter", "│", *cure).edges == PLAIN | {(3, 1): ()}


def test_a_frame_neither_hides_a_value_nor_takes_a_stored_column(ep):
    assert "line 152, column 1" in ep.refuse_text(
        "|src|dst|\n" + "".join(f"|{k}|{k + 1}|\n" for k in range(150)) + "x|1|2|\n"
    )
    folder = ep.ingest_text(",src,dst,\n5,7,8,\n").folder
    assert ep.ingest_text(",src,dst,\n,1,2,\n", "--from", folder).edges == {(7, 8): (5,), (1, 2): (None,)}


def test_a_symmetric_graph_is_read_so(ep):
    text = "% sym unweighted\n% 2 3 3\n1 2\n2 3\n"
    assert not ep.ingest_text(text).directed and ep.ingest_text(text, "--directed").directed
    directed = ep.ingest_text("7 8\n").folder
    assert "--directed" in ep.refuse_text(text, "--from", directed, status=2)
    told = ep.ingest_text(text, "--from", directed, "--directed").folder
    assert ep.ingest_text("% sym\n4 5\n", "--from", told).directed


def test_a_header_with_too_few_names(ep):
    text = '"from" "to"\n"a" 1 2\n"b" 2 3\n'
    assert "row name" in ep.refuse_text(text, status=2)
    graph = ep.ingest_text(text, "--columns=-,src,dst")
    assert graph.edges == PLAIN
    assert (4, 5) in ep.ingest_text('"from" "to"\n"a" 4 5\n', "--from", graph.folder).edges


def test_columns_that_are_named_by_numbers(ep):
    text = ",0,1,2\n0,1,2,5\n1,2,3,6\n"
    for ends in [(0, 1), (2, 3)]:
        assert ep.ingest_text(text, "--src", ends[0], "--dst", ends[1]).edges == {(1, 2): (0, 5), (2, 3): (1, 6)}


def test_a_comment_that_only_confirms_the_ends_changes_no_name(ep):
    folder = ep.ingest_text("7,8,9\n").folder
    assert list(ep.ingest_text("# src,dst,w\n" + ROWS, "--from", folder).types) == ["c3"]


def test_vertices_from_a_table(ep):
    first = ep.ingest_text('src,dst\n"b, c",id\nid,#a\n', "--run", "wcc")
    ep.run("export", first.folder, "--table", "vertices", "-o", "table.csv")
    assert ep.ingest_text("src,dst\nz,id\n", "--vertices", "table.csv", ranks=2).ids == ["b, c", "id", "#a", "z"]
    assert ep.ingest_text("1 2\n", "--vertices", ep.write("name\tID\nann\t9\n", "list")).ids == [9, 1, 2]
    assert ep.ingest_text("1 2\n", "--vertices", ep.write("id\n9\n", "list")).ids == [9, 1, 2]
    for table in ["node,name\n1,ann\n2,bob\n", "1 ann\n2 bob\n", "a;x\nb;y\n"]:
        assert "one id a line" in ep.refuse_text("1 2\n", "--vertices", ep.write(table, "list"), status=2)
    assert "--comment none" in ep.refuse_text("1 2\n", "--vertices", ep.write("#a\nb\n", "list"), status=2)


def test_a_file_without_ops_may_bring_a_column_that_is_dropped(ep):
    folder = ep.ingest_text("op,src,dst,w,x\ni,1,2,5,a\n", "--keep", "w").folder
    assert ep.ingest_text("src,dst,w,note\n2,3,6,hello\n", "--from", folder).edges == EDGES
    signs = "src,dst,w,sign\n2,3,6,-1\n"
    assert "--op none" in ep.refuse_text(signs, "--from", folder, status=2)
    assert ep.ingest_text(signs, "--from", folder, "--op", "none").edges == EDGES


def test_milliseconds_under_seconds(ep):
    text = "src,dst,time\n1,2,1700000000000\n"
    message = ep.refuse_text(text, "--time-unit", "s")
    assert "--time-unit ms" in message and "string" not in message
    assert ep.ingest_text(text, "--time-unit", "ms").edges == {(1, 2): (1700000000000000,)}


def test_a_compound_dataset_is_named(ep):
    with h5py.File(ep.folder / "log.h5", "w") as file:
        file["log"] = numpy.zeros(2, [("src", "i4"), ("dst", "i4")])
    assert "compound" in ep.error("ingest", "log.h5", "-o", "no")


@pytest.mark.parametrize("values", [["", "9", "None"], ["9", "10", "007"], [""] * 150 + ["9", "10", "None"]])
def test_no_extreme_is_taken_of_numbers_as_text(ep, values):
    text = "src,dst,v\n" + "".join(f"1,2,{value}\n" for value in values)
    assert "--type v=string" in ep.refuse_text(text, "--combine", "v=max", status=2)
    assert ep.ingest_text(text, "--combine", "v=max", "--type", "v=string").edges == {(1, 2): (max(values),)}


@pytest.mark.parametrize("text", ["% a network\n% sym\n1 2\n", "src,dst,is_directed\n1,2,False\n"])
def test_more_ways_to_say_undirected(ep, text):
    assert "--undirected" in ep.refuse_text(text, status=2)
    assert len(ep.ingest_text(text, "--undirected").edges) == 2


def test_a_directed_file_does_not_join_an_undirected_graph_unasked(ep):
    files = [ep.write("% sym\n1 2\n", "a"), ep.write("% asym\n2 3\n", "b")]
    assert "calls its graph directed" in ep.stop(*files)
    assert len(ep.ingest(*files, "--undirected").edges) == 4 and len(ep.ingest(*files, "--directed").edges) == 2


def test_an_export_does_not_get_its_prefixes_twice(ep):
    graph = ep.ingest_text("src,dst\n1,1\n", "--src-prefix", "u:", "--dst-prefix", "f:")
    ep.run("export", graph.folder, "-o", "export.csv")
    assert "--src-prefix '' --dst-prefix ''" in ep.stop("export.csv", "--from", graph.folder)
    assert ep.ingest("export.csv", "--from", graph.folder, "--src-prefix", "", "--dst-prefix", "").ids == graph.ids


def test_advice_fits_the_file(ep):
    assert "'2' and '2,0'" in ep.refuse_text("src;dst\n1;2\n2,0;3\n", status=2)
    assert "--delimiter '||'" in ep.refuse_text("1||101\n2||102\n")
    assert "--escape backslash if" in ep.refuse_text('src\tdst\ts\n1\t2\t"a\\nb"\n', status=2)
    assert "log.csv has c1, c2, c3" in ep.refuse_text("1 2 3\n", "--keep", "w", status=2)
