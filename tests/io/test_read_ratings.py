import pytest

import fastrust as fr

pytestmark = pytest.mark.one_backend


@pytest.mark.parametrize(
    "file, first, n_rows",
    [
        ("ml-100k-u1.test.gz", [1, 6, 5, 887431973], 20_000),
        ("ml-1m-head.dat.gz", [1, 1193, 5, 978300760], None),
        ("ml-1m-ratings.csv.gz", [1, 1, 5], 999_714),
        ("ml-latest-small-ratings.csv.gz", [1, 1, 4, 964982703], 100_836),
        ("filmtrust-ratings.txt.gz", [1, 1, 2], 35_497),
    ],
)
def test_real_layouts(real_data, file, first, n_rows):
    table = fr.read_ratings(real_data(file))
    assert list(table.columns) == ["user", "item", "rating", "time"][: len(first)]
    assert table.iloc[0].tolist() == first
    assert n_rows in (None, len(table))


def test_columns_by_name_and_ids_by_spelling(tmp_path):
    path = tmp_path / "r.csv"
    path.write_text("Stars,Product ID,price,Customer\n4,shop#1,9,007\n2,shop#2,9,7\n1,x,9,NA\n")
    table = fr.read_ratings(path)
    assert table.to_numpy().tolist() == [["007", "shop#1", 4], ["7", "shop#2", 2], ["NA", "x", 1]]
    assert fr.read_ratings(path, rating="price")["rating"].tolist() == [9, 9, 9]
    path.write_text("7,x,3\n")
    assert fr.ALS().fit(table).is_known(fr.read_ratings(path)).all()


@pytest.mark.parametrize(
    "text, message",
    [
        ("user,item,rating\n1,2,3\n1,3,\n", "line 3: the rating is missing"),
        ("user,item,rating\n1,2,3\n,3,4\n", "line 3: the user is blank"),
        ("user,item,price\n1,2,3\n", "no column of ratings"),
    ],
)
def test_faults_name_the_file_and_line(tmp_path, text, message):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(ValueError, match=rf"r\.csv: {message}"):
        fr.read_ratings(tmp_path / "r.csv")
