"""The one encoder of attributes: numbers, dates, categories, tags and text."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .._compute.grouping import offsets_from
from .._core.caching import cached_property
from .._core.checks import check_array, check_choice
from .._core.saved import Saved
from .attributes import GAP, KINDS, Attribute
from .columns import factorize
from .names import plain_word

#: Numbers and dates are float32 with NaN for a gap, and a category is int32 codes with GAP. Tags
#: and text are sparse rows with a column for each term, weighted by rarity and of unit length.
Encoded = Any

MAX_TERMS = 2**16
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # Chinese and Japanese have no spaces
_AS_DIGIT = {"true": "1", "false": "0"}
_LARGEST = float(np.finfo(np.float32).max) / 4


class Encoder(Saved):
    """Of one attribute. Its terms are a category's levels, tags or words, commonest first.

    A term that it has not seen, or has seen only once, counts as absent.

    >>> from .columns import Column
    >>> city = Attribute.of(Column.of(["Oslo", "Rome", "rome ", None, "Oslo", "Rome"]))
    >>> Encoder(city).encode(city.like(Column.of(["ROME", "Oslo", "Bern"]))).tolist()
    [0, 1, -1]
    """

    def __init__(self, attribute: Attribute) -> None:
        self.kind = attribute.kind
        counts: Counter[str] = Counter()
        if attribute.cells is not None:
            uses = np.bincount(attribute.values + 1, minlength=len(attribute.cells) + 1)[1:]
            for cell, n_rows in zip(
                attribute.cells[uses > 0], uses[uses > 0].tolist(), strict=True
            ):
                for term in self._terms_of(cell):
                    counts[term] += n_rows
        terms = sorted((x for x in counts if counts[x] > 1), key=lambda x: (-counts[x], x))
        self.terms = np.array(terms[:MAX_TERMS], object)
        #: How many rows had each term, out of how many.
        self.counts = np.array([counts[term] for term in self.terms], np.int64)
        self.n_rows = int(attribute.is_filled().sum())

    def encode(self, attribute: Attribute) -> Encoded:
        if attribute.cells is None:
            return attribute.values.clip(-_LARGEST, _LARGEST).astype(np.float32)
        used, places = factorize(attribute.values.astype(np.int64))
        codes = [[] if at == GAP else self._codes_of(attribute.cells[at]) for at in used.tolist()]
        if self.kind == "category":
            return np.array([found[0] if found else GAP for found in codes], np.int32)[places]
        lengths = np.fromiter(map(len, codes), np.int64, len(codes))
        columns = np.fromiter(chain.from_iterable(codes), np.int32, lengths.sum())
        rarity = 1 + np.log(self.n_rows / self.counts[columns])
        rows = np.repeat(np.arange(len(codes)), lengths)
        weights = rarity / np.sqrt(np.bincount(rows, rarity**2))[rows]
        parts = weights.astype(np.float32), columns, offsets_from(lengths)
        return sp.csr_array(parts, (len(codes), max(len(self.terms), 1)))[places]

    def _terms_of(self, cell: Any) -> Iterable[str]:
        if self.kind == "text":
            return set(_WORD.findall(plain_word(cell)))
        if self.kind == "tags":
            return set(map(plain_word, cell))
        # A table may hold the level 05411 or True as a number.
        level = plain_word(cell)
        return [level.lstrip("0") or "0" if level.isdecimal() else _AS_DIGIT.get(level, level)]

    def _codes_of(self, cell: Any) -> list[int]:
        return sorted(self._codes[term] for term in self._terms_of(cell) if term in self._codes)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {term: code for code, term in enumerate(self.terms.tolist())}

    def _check_state(self) -> None:
        check_choice("an attribute's kind", self.kind, KINDS)
        terms: NDArray[Any] = check_array("the terms", self.terms, object, (None,))
        check_array("the terms' counts", self.counts, np.int64, (len(terms),))
