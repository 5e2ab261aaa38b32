"""What an archive may ask of us. Past these, input is refused."""

MIB = 1024 * 1024

MAX_RECORD_BYTES = 16 * MIB
"""One JSON value, CSV row or BSON document. A page of 500 posts has about 4 MiB."""
MAX_COMPANION_BYTES = 256 * MIB
"""A file that completes the posts of another, and so is read whole."""
MAX_CONTAINER_DEPTH = 6
MAX_EXPANSION = 500
"""Unpacked bytes per byte on disk. Real archives stay under 30."""
FREE_EXPANSION_BYTES = 256 * MIB
OTHER_RECORD_BYTES = 2 * MAX_EXPANSION
"""What a reject or a notice counts for, on top of its size: a bomb of tiny lines costs time, not bytes."""
MAX_DECOMPRESSOR_BYTES = 2048 * MIB
"""The window of `zstd --long=31`. Only the part that is written to takes memory."""
MAX_BLANK_ROWS = 2**21
"""In a row. Twice the height of a spreadsheet."""
MAX_TITLE_LINES = 30
"""How far down the header of a table may be."""
MAX_LEADING_RECORDS = 100_000
MAX_LEADING_BYTES = 64 * MIB
"""How far we look for a first post or notice before giving a file up as something else."""

TOO_LARGE = f"the record is larger than {MAX_RECORD_BYTES // MIB} MiB"


class LimitExceeded(Exception):
    """The rest of the file on disk is not read. The message is the reason."""
