import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust.io.interactions import read_list
from fastrust.io.output import write_table

pytestmark = pytest.mark.one_backend


def read_ids(*arguments, **options):
    return read_list(*arguments, **options).values


def edges(name, cells, sep="\t"):
    return sep.join(["from", "to", f"{name}\n"]) + "".join(f"1{sep}2{sep}{x}\n" for x in cells)


@pytest.mark.parametrize(
    "cells",
    [
        ("1,234.5", "-2"),
        ("1.234,5", "(2)"),
        ("1\xa0234,5", "2-"),
        ("1'234.50", "\N{MINUS SIGN}2"),
        ("$1,234.50", "-$2.00"),
        ("1.234,50 €", "-2,00 €"),
        ("1234.\uff15", "-2e0"),
    ],
)
def test_numbers_in_a_format(file, cells):
    weights = fr.read_edges(file(edges("weight", [*cells, "n/a"]))).weight
    np.testing.assert_array_equal(weights, [1234.5, -2, np.nan])


@pytest.mark.parametrize(
    "cells",
    [("1,5", "2.5"), ("$1", "€2"), ("1 2", "3"), ("(-1)", "1"), ("1,23,4", "1"), ("2²", "1")],
)
def test_numbers_that_fit_no_one_format(file, cells):
    with pytest.raises(ValueError, match=r"line [23]: the weight"):
        fr.read_edges(file(edges("weight", cells)))


@pytest.mark.parametrize(("cell", "mark", "other"), [("1,200", ",", "."), ("1.200", ".", ",")])
def test_a_mark_before_three_digits_needs_the_option(file, cell, mark, other):
    path = file(edges("weight", ["7"] * 400 + [cell], ";"))
    with pytest.raises(ValueError, match=r"line 402.*decimal="):
        fr.read_edges(path)
    assert fr.read_edges(path, decimal=mark).weight.iloc[-1] == 1.2
    assert fr.read_edges(path, decimal=other).weight.iloc[-1] == 1200


def test_a_point_is_decimal_where_nothing_says_otherwise(file):
    assert fr.read_edges(file(edges("weight", ["1.200"], ","))).weight.tolist() == [1.2]
    assert fr.read_edges(file(edges("weight", ["1.200", "0.500"], ";"))).weight[0] == 1.2


@pytest.mark.parametrize(
    ("name", "cell", "unit"),
    [
        ("date", "43832", None),
        ("Date Time", "43832,0", None),
        ("timestamp", "43832", "spreadsheet"),
        ("date", "20200102", None),
        ("time", "20200102000000", None),
        ("time", "1,577,923,200", None),
        ("time", "1577923200000", "ms"),
    ],
)
def test_numbers_that_are_dates(file, name, cell, unit):
    path = file(edges(name, ["", cell]))
    np.testing.assert_array_equal(fr.read_edges(path, time_unit=unit).time, [np.nan, 1577923200])


@pytest.mark.parametrize(
    ("name", "cells", "unit"),
    [("time", [43832], None), ("date", [2020], None), ("time", [20209999], None),
     ("date", [20200102], "number")],
)  # fmt: skip
def test_numbers_that_stay_numbers(file, name, cells, unit):
    assert fr.read_edges(file(edges(name, cells)), time_unit=unit).time.tolist() == cells


@pytest.mark.parametrize(
    ("name", "cells"), [("timestamp", [43832]), ("time", [43832.5]), ("date", [20200231])]
)
def test_numbers_that_may_be_dates_need_the_option(file, name, cells):
    with pytest.raises(ValueError, match=r"line 2.*time_unit="):
        fr.read_edges(file(edges(name, cells)))


@pytest.mark.parametrize(("old", "new"), [(1.7e9, 1.7e12), (1.7e9, 45123), (45123, "2024-01-02")])
def test_new_events_must_count_time_as_the_history_does(old, new):
    log = fr.Events([("a", "b", 1, old)])
    with pytest.raises(ValueError, match="not in the unit of the history"):
        log.append([("b", "c", 1, new)])
    log.append([("b", "c", 1, old * 2)])
    assert (log.times.tolist(), log.n_nodes) == ([old, old * 2], 3)


def test_ids_in_a_number_format(file):
    assert fr.read_edges(file('"1,834",7\n')).to_numpy().tolist() == [[1834, 7]]
    assert fr.read_edges(file("1.100,1.1\n")).to_numpy().tolist() == [["1.100", "1.1"]]
    with pytest.raises(ValueError, match=r"line 2.*lost digits"):
        fr.read_edges(file("1,2\n3,1.23457E+11\n"))


def test_our_own_csv_reads_back(tmp_path):
    ids = ["@ann", "=1+1", "'tis", "-x", "a,b", "007"]
    write_table(pd.DataFrame({"user": ids}), tmp_path / "users.csv")
    assert read_ids(tmp_path / "users.csv", "user").tolist() == ids


@pytest.mark.parametrize("top", ["", "User\n", "Our best users\nuser\n", "Export\n\nuser_id\n"])
def test_a_list_of_ids(file, top):
    assert read_ids(file(f"{top}a\nb\nc\nd\nuser\n"), "user").tolist() == [*"abcd", "user"]


def test_a_comma_does_not_cut_an_id_in_a_list(file):
    path = file("Up\nI, Robot\nHeat\n")
    with pytest.raises(ValueError, match=r"line 2.*sep="):
        read_ids(path, "item")
    assert read_ids(path, "item", sep="\t").tolist() == ["Up", "I, Robot", "Heat"]


def test_svmlight_from_another_system(file):
    rows = fr.read_stream(file("\ufeff# note\r1 1:2\r-1 0:3\r", "rows.txt"))
    assert (rows.X.toarray().tolist(), rows.y.tolist()) == ([[0, 2], [3, 0]], [1, -1])


@pytest.mark.parametrize(("field", "cell"), [("real", "1,5"), ("integer", "1.5")])
def test_a_matrix_entry_is_never_cut_short(file, field, cell):
    text = f"%%MatrixMarket matrix coordinate {field} general\n% a, b.\n2 2 1\n1 2 {cell}\n"
    with pytest.raises(ValueError, match="line 4"):
        fr.read_edges(file(text, "g.mtx"))


def test_a_numeric_key_is_no_feature_but_a_code_is(file):
    rows = fr.read_stream(
        file("order_id,card_id,shop_id,x,label\n1,5,7,1,a\n1,6,7,2,b\n2,8,9,3,a\n")
    )
    assert list(rows.X) == ["shop_id", "x"] and list(rows.ids) == ["order_id", "card_id"]


def test_columns_of_a_stream_that_are_no_features(file):
    path = file("order_id,x,city,kind,Notes\nA1,1,Rome,ok,\nA2,2,Oslo,bad,seen\n")
    with pytest.raises(ValueError, match=r"line 2.*'city'.*ignore="):
        fr.read_stream(path)
    rows = fr.read_stream(path, ignore=["city"])
    assert (rows.X.to_dict("list"), rows.y.tolist()) == ({"x": [1, 2]}, ["ok", "bad"])
    assert rows.ignored == ["order_id", "city", "Notes"]


@pytest.mark.parametrize(
    "odd", ["007", "+7", "-0", "1.50", "1e3", "True", "inf", "x", " 07", '"07"']
)
@pytest.mark.parametrize("n_before", [0, 21_845, 300_000])
def test_one_odd_id_among_integers_keeps_every_spelling(tmp_path, odd, n_before):
    """The counts put it at the start, across two scanned windows, and in pandas' second chunk."""
    (tmp_path / "edges.csv").write_text("7,8,1\n" * n_before + f"{odd},8,1\n7,9,1\nx,9,1\n" * 2)
    assert fr.read_edges(tmp_path / "edges.csv")["source"].tolist()[-3:-1] == [odd.strip(' "'), "7"]
    (tmp_path / "edges.csv").write_text("7,8,1\n" * n_before + f"{odd},8,1\n7,9,1\n")
    assert fr.read_edges(tmp_path / "edges.csv")["source"].tolist()[-2:] == [odd.strip(' "'), "7"]


@pytest.mark.parametrize("later", ["now", "2024", "2024-01-03x"])
def test_a_cell_that_is_no_date_is_refused_after_iso_ones(tmp_path, later):
    (tmp_path / "edges.csv").write_text(f"from,to,date\na,b,2024-01-02\nb,c,{later}\n")
    with pytest.raises(ValueError, match="line 3"):
        fr.read_edges(tmp_path / "edges.csv")
