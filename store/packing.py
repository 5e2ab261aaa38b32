"""Converts Arrow columns to and from the compressed bytes that a store keeps."""

import pyarrow as pa

_PACKING = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_UNPACKING = pa.ipc.IpcReadOptions(use_threads=False)


def packed(column: pa.Array | pa.ChunkedArray) -> bytes:
    table, sink = pa.table({"values": column}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_PACKING) as writer:
        writer.write_table(table.combine_chunks())
    data: bytes = sink.getvalue().to_pybytes()
    return data


def unpacked(data: bytes) -> pa.Array:
    """The column must not have been empty."""
    return pa.ipc.open_stream(data, options=_UNPACKING).read_next_batch()[0]
