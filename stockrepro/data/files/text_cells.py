"""Text that a spreadsheet shows, and does not run as a formula."""

import re

# Apostrophes count too, so that text which already starts with one survives the round trip.
FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def as_text_cell(text: str) -> str:
    """Put an apostrophe before text such as `=1+1`, and leave other text alone."""
    return f"'{text}" if FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    """The inverse of `as_text_cell`."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
