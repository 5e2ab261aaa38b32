"""Converts Arrow columns to and from the compressed bytes that a store keeps."""

from collections.abc import Collection

import pyarrow as pa

_PACKING = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)


def pack(rows: pa.Table) -> bytes:
    """There must be at least one row."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema, options=_PACKING) as writer:
        writer.write_table(rows.combine_chunks())
    data: bytes = sink.getvalue().to_pybytes()
    return data


def unpack(data: bytes, names: Collection[str] | None = None) -> pa.RecordBatch:
    """All columns, or those of these names that are there. The others are not decompressed."""
    places = None
    if names is not None:
        stored = pa.ipc.read_schema(pa.py_buffer(data)).names
        places = [place for place, name in enumerate(stored) if name in names]
    options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=places)
    return pa.ipc.open_stream(data, options=options).read_next_batch()


def packed(column: pa.Array | pa.ChunkedArray) -> bytes:
    return pack(pa.table({"values": column}))


def unpacked(data: bytes) -> pa.Array:
    """The column must not have been empty."""
    return unpack(data)[0]
