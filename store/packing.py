"""Arrow columns as the bytes that a store keeps."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import zstandard

_PACKING = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_UNPACKING = pa.ipc.IpcReadOptions(use_threads=False)


def packed(column: pa.Array | pa.ChunkedArray) -> bytes:
    table, sink = pa.table({"values": column}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_PACKING) as writer:
        writer.write_table(table.combine_chunks())
    data: bytes = sink.getvalue().to_pybytes()
    return data


def unpacked(data: bytes) -> pa.Array:
    """Of a column that was not empty."""
    return pa.ipc.open_stream(data, options=_UNPACKING).read_next_batch()[0]


def packed_ids(ids: pa.Array) -> bytes:
    """As lines, which take less room than Arrow's offsets."""
    lines = pc.binary_join(pa.ListArray.from_arrays([0, len(ids)], ids), "\n")
    return zstandard.compress(lines[0].as_buffer(), 1)


def unpacked_ids(data: bytes) -> pa.Array:
    """Several times quicker than Arrow's own splitting."""
    lines = zstandard.decompress(data) + b"\n"
    ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))
    offsets = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
    return pa.StringArray.from_buffers(len(ends), *map(pa.py_buffer, (offsets, lines.replace(b"\n", b""))))
