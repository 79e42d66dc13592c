"""ISBNs, as tables hold them."""

import re


def isbn_in(cell: str) -> str:
    """From `0-14-143954-8` or `="0141439548"`. Anything else, such as 9.78E+12, gives nothing."""
    isbn = re.sub(r'[-=" ]', "", cell).upper()
    if re.fullmatch(r"\d{7,9}", isbn) and _checks(isbn.zfill(10)):
        isbn = isbn.zfill(10)  # a spreadsheet took it for a number
    return isbn if re.fullmatch(r"\d{9}[\dX]|\d{13}", isbn) and isbn.strip("0") else ""


def _checks(digits: str) -> bool:
    return sum(weight * int(digit) for weight, digit in enumerate(digits, 1)) % 11 == 0
