"""Public data sets. None ships with the package; each keeps its publisher's terms."""

import os
import shutil
import zipfile
from pathlib import Path
from typing import NamedTuple

from .._core.checks import check_choice
from .._core.files import atomic_write

_SNAP = "https://snap.stanford.edu/data/"
_GROUPLENS = "https://files.grouplens.org/datasets/movielens/"
_KUMAR = "Kumar et al. 2016, SNAP"
_LESKOVEC = "Leskovec et al. 2010, SNAP"
_MOVIELENS = "Harper and Konstan 2015, GroupLens"
_ML_100K = "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229"


class Dataset(NamedTuple):
    #: Its name in the folder FASTRUST_DATA.
    file: str
    credit: str
    #: Absent where no checksum of the publisher's file is known.
    url: str | None = None
    sha256: str | None = None
    #: The file to take out, if the download is a zip.
    member: str | None = None


def _snap(file: str, credit: str, sha256: str) -> Dataset:
    return Dataset(file, credit, _SNAP + file, sha256)


DATASETS = {
    "alpha": _snap(
        "soc-sign-bitcoinalpha.csv.gz",
        _KUMAR,
        "3a178611b9c2f39c9a0dc75936f28557317f1733319b49da4838232b3757cd76",
    ),
    "otc": _snap(
        "soc-sign-bitcoinotc.csv.gz",
        _KUMAR,
        "6424ac981dad3a019f697fc1b9fcd85c19d8d9f039797758e9ffb6fea100c373",
    ),
    "slashdot": _snap(
        "soc-sign-Slashdot090221.txt.gz",
        _LESKOVEC,
        "55e69b402f2d40bc40e36c7c1211557a3d61927d5a45817f8d3db2d367080ca7",
    ),
    "epinions": _snap(
        "soc-sign-epinions.txt.gz",
        _LESKOVEC,
        "214513a32f1375695ceab7d7581e463ebe44daa573492de699b0c5d1cf3dde60",
    ),
    "wiki-elec": Dataset("wiki-elec.csv.gz", "Leskovec et al. 2010, KONECT"),
    "polblogs": Dataset("polblogs.gml.gz", "Adamic and Glance 2005"),
    "celegans": Dataset("celegansneural.gml.gz", "White et al. 1986; Watts and Strogatz 1998"),
    "college-msg": Dataset("CollegeMsg.txt.gz", "Panzarasa et al. 2009, SNAP"),
    "wikipedia-edits": Dataset("wikipedia-edits.csv.gz", "Kumar et al. 2019"),
    "ml-100k-train": Dataset(
        "ml-100k-u1.base.gz", _MOVIELENS, _GROUPLENS + "ml-100k.zip", _ML_100K, "ml-100k/u1.base"
    ),
    "ml-100k-test": Dataset(
        "ml-100k-u1.test.gz", _MOVIELENS, _GROUPLENS + "ml-100k.zip", _ML_100K, "ml-100k/u1.test"
    ),
    "ml-1m": Dataset(
        "ml-1m-ratings.csv.gz",
        _MOVIELENS,
        _GROUPLENS + "ml-1m.zip",
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        "ml-1m/ratings.dat",
    ),
}


def fetch(name: str, cache: str | os.PathLike[str] | None = None) -> Path:
    """The path of one of `DATASETS`.

    A copy in the folder that FASTRUST_DATA names is used as it is. Otherwise the publisher's file
    is downloaded once, into `cache` or the user's cache folder, and checked against its SHA-256.
    """
    check_choice("the data set", name, DATASETS)
    dataset = DATASETS[name]
    if (folder := os.environ.get("FASTRUST_DATA")) and Path(folder, dataset.file).is_file():
        return Path(folder, dataset.file)
    by_hand = f"put {dataset.file} ({dataset.credit}) in the folder that FASTRUST_DATA names"
    if dataset.url is None:
        raise FileNotFoundError(f"{name} has no checked download: {by_hand}")

    import pooch

    try:
        found = pooch.retrieve(
            dataset.url,
            f"sha256:{dataset.sha256}",
            fname=dataset.url.rpartition("/")[2],
            path=cache or pooch.os_cache("fastrust"),
        )
    except OSError as error:
        raise OSError(
            f"could not download {dataset.url} ({type(error).__name__}): {by_hand}"
        ) from error
    return _unzipped(Path(found), dataset.member) if dataset.member else Path(found)


def _unzipped(path: Path, member: str) -> Path:
    """A file of another size than the archive states was cut short, and is unzipped again."""
    target = path.with_name(f"{path.name}.unzip") / member
    with zipfile.ZipFile(path) as archive:
        if not target.is_file() or target.stat().st_size != archive.getinfo(member).file_size:
            target.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, atomic_write(target) as file:
                shutil.copyfileobj(packed, file)
    return target
