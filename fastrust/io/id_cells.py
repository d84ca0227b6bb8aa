"""Ids as text files spell them."""

import re
from collections.abc import Hashable
from decimal import Decimal

import numpy as np
import pandas as pd

from .._core.ids import PLAIN_INTEGER
from .._core.values import refuse
from .layout import WHITESPACE
from .output import FORMULA

_SCAN_BYTES = 2**17
_WHOLE_FLOAT = re.compile(r"(0|-?[1-9][0-9]{0,14})\.0+ *")
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}(?:[,\xa0\u202f][0-9]{3}){1,9}")
_EXPONENT = re.compile(r"-?[0-9](?:[.,][0-9]{1,30})?[eE]\+[0-9]{2}")


def may_dress_integers(content: bytes, separator: str) -> bool:
    """Whether any cell begins like +7, 007 or -0, which reading it as a number would lose.

    >>> may_dress_integers(b"10,-0.5,2024-01-02 03:04", ","), may_dress_integers(b"1, 07", ",")
    (False, True)
    """
    space, plus, minus, point, zero = b" +-.0"
    for start in range(0, len(content), _SCAN_BYTES):
        window = content[max(start - 2, 0) : start + _SCAN_BYTES + 2]
        text = np.frombuffer(b"\n\n"[start:] + window + b"\n\n", np.uint8)
        before, first, second, third = text[1:-3], text[2:-2], text[3:-1], text[4:]
        is_digit = text - np.uint8(zero) < 10
        opens = (before <= ord('"')) | (before == separator.encode()[-1])
        if separator not in (" ", WHITESPACE):  # a space after a digit is within a cell
            opens &= (before != space) | ~is_digit[:-4]
        odd = (first == zero) & is_digit[3:-1] | (first == plus)
        odd |= (first == minus) & (second == zero) & (third != point)
        if (opens & odd).any():
            return True
    return False


def settle_ids(frame: pd.DataFrame, labels: list[Hashable], only_plain: bool = False) -> list[str]:
    """Trim these columns' ids, and make them integers if nothing is lost. Blank ones stay blank.

    Returns the distinct ids if they remain text. With `only_plain`, 1,000 and 1E+03 do.
    """
    if frame.empty or all(frame[label].dtype == np.int64 for label in labels):
        return []
    for label in labels:  # a column that passed through floats has .0 after every id
        if (column := frame[label]).dtype == np.int64:
            frame[label] = column.astype(str)
        elif all(_WHOLE_FLOAT.fullmatch(str(text)) for text in column):
            frame[label] = column.str.partition(".")[0].astype(object)
    codes, distinct = pd.factorize(pd.concat([frame[label] for label in labels]))
    spellings = [
        text.strip() if text[:1] != "'" else _unguarded(text) for text in distinct.tolist()
    ]
    numbers = []
    if codes.min() >= 0 and all(map(PLAIN_INTEGER.fullmatch, spellings)):
        numbers = list(map(int, spellings))
    elif codes.min() >= 0 and not only_plain:
        numbers = _formatted_integers(spellings, frame, labels)
    if numbers:
        ids = np.array(numbers, np.int64 if max(map(abs, numbers)) < 2**63 else object)
    else:
        ids = np.array([*spellings, ""], object)
    for label, part in zip(labels, np.split(codes, len(labels)), strict=True):
        frame[label] = pd.Series(ids[part], frame.index, ids.dtype)
    return [] if numbers else spellings


def _unguarded(text: str) -> str:
    """Without the apostrophe that our own CSV puts before a formula."""
    return (text[1:] if FORMULA.match(text, 1) else text).strip()


def _formatted_integers(
    spellings: list[str], frame: pd.DataFrame, labels: list[Hashable]
) -> list[int]:
    """The ids, if all are integers that a number format has dressed. Else none."""
    if all(_GROUPED.fullmatch(x) or (len(x) < 4 and PLAIN_INTEGER.fullmatch(x)) for x in spellings):
        return [int(re.sub(r"[^-0-9]", "", text)) for text in spellings]
    if not all(_EXPONENT.fullmatch(x) or PLAIN_INTEGER.fullmatch(x) for x in spellings):
        return []
    numbers = [Decimal(text.replace(",", ".")) for text in spellings]
    rounded = [
        text
        for text, number in zip(spellings, numbers, strict=True)
        if "+" in text and (int(number.as_tuple().exponent) > 0 or abs(number) > 2**53)
    ]
    for label in labels if rounded else ():
        if (bad := frame[label].str.strip().isin(rounded).to_numpy()).any():
            refuse(frame[label], bad, "id", "may have lost digits: save the ids as text")
    return list(map(int, numbers)) if all(x == int(x) for x in numbers) else []
