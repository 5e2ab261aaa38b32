"""Limits on an archive's size and nesting, which bound the memory and time that reading it takes."""

MIB = 1024 * 1024

MAX_RECORD_BYTES = 16 * MIB
"""One JSON value, CSV row or BSON document. A page of 500 posts has about 4 MiB."""
MAX_COMPANION_BYTES = 256 * MIB
"""A file that completes the posts of another file, and so is held in memory whole."""
MAX_CONTAINER_DEPTH = 6
MAX_EXPANSION = 500
"""Unpacked bytes per byte on disk. Real archives stay under 30."""
FREE_EXPANSION_BYTES = 256 * MIB
"""Any file may unpack to this size, however small it is."""
OTHER_RECORD_BYTES = 2 * MAX_EXPANSION
"""Each reject or notice counts this much extra, because a bomb of tiny lines costs time and few bytes."""
MAX_DECOMPRESSOR_BYTES = 2048 * MIB
"""The window of `zstd --long=31`. Only the part that is written to takes memory."""
MAX_LEADING_RECORDS = 100_000
MAX_LEADING_BYTES = 64 * MIB
"""How far to look for a first post or notice before deciding that a file holds something else."""

TOO_LARGE = f"the record is larger than {MAX_RECORD_BYTES // MIB} MiB"
