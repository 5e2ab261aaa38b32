"""Child processes that parse the blocks of a large archive.

A reader keeps no state between blocks, so a replacement can redo the block of a reader that died.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from ...runtime.heartbeat import RoleStatus, Stopped
from ...runtime.process import usable_cores
from ...sources.archives.blocks import Block, PackedBlock, Readers
from ...sources.packing import Packer
from .pipes import ChildProcess
from .supervisor import RestartLimit, Role, Supervisor

START_AFTER_BYTES = 32 * 2**20
"""Reading this much takes about as long as starting a process."""


def readers_for(cores: int, *, is_embedded: bool) -> int:
    """How many readers to start. The parent cannot feed more than four.

    Two cores have no time to spare for one, unless ingest and reading would have to share one process.
    """
    if cores <= 2 and not is_embedded:
        return 0
    return min(cores // 2, 4)


class ReaderPool(Readers):
    """Parses blocks in this process at first, and starts reader processes once the input proves large."""

    def __init__(
        self, packer: Packer, count: int | None, supervisor: Supervisor, *, is_embedded: bool = False
    ) -> None:
        """If `count` is None, `readers_for` decides how many readers start."""
        super().__init__(packer)
        self._count, self._supervisor, self._is_embedded = count, supervisor, is_embedded
        self._bytes_read = 0
        self._roles: list[ReaderRole] = []
        self._idle: SimpleQueue[ReaderRole] = SimpleQueue()
        self._threads: ThreadPoolExecutor | None = None

    def submit(self, block: Block) -> Callable[[], PackedBlock]:
        if self._bytes_read <= START_AFTER_BYTES < self._bytes_read + len(block.data):
            count = self._count
            if count is None:
                count = readers_for(usable_cores(), is_embedded=self._is_embedded)
            self._start(count)
        self._bytes_read += len(block.data)
        if self._threads is None:
            return super().submit(block)
        return self._threads.submit(self._pack, block).result

    def close(self) -> None:
        for role in self._roles:
            role.ask_to_stop()
        if self._threads:
            self._threads.shutdown(cancel_futures=True)

    def _start(self, count: int) -> None:
        for number in range(1, count + 1):
            role = self._supervisor.add(ReaderRole(f"read-{number}", self.packer))
            self._roles.append(role)
            self._idle.put(role)
        if count > 0:
            self._threads = ThreadPoolExecutor(count, "readers")
            self.blocks_at_once = 2 * count + 1

    def _pack(self, block: Block) -> PackedBlock:
        role = self._idle.get()
        try:
            return role.pack(block)
        finally:
            self._idle.put(role)


class ReaderRole(Role):
    """One reader process, which is started again if it dies or hangs."""

    def __init__(self, name: str, packer: Packer) -> None:
        self.name = name
        self._packer = packer
        self._restarts = RestartLimit(name)
        self._busy_since: float | None = None
        self._is_stopping = False
        self._start()

    def pack(self, block: Block) -> PackedBlock:
        while True:
            self._busy_since = time.monotonic()
            try:
                self._process.send(block)
                packed: PackedBlock = self._process.receive()
                return packed
            except EOFError:
                self._process.close()
            finally:
                self._busy_since = None
            if self._is_stopping:
                raise Stopped
            self._restarts.count(f"ended with status {self._process.wait()}")
            self._start()

    def status(self) -> RoleStatus:
        since = self._busy_since
        return RoleStatus(self.name, 0 if since is None else time.monotonic() - since)

    def check(self, hang_timeout: float) -> None:
        if self.status().silent_for > hang_timeout:
            self._process.kill()  # `pack` starts another

    def ask_to_stop(self) -> None:
        self._is_stopping = True
        self._process.kill()

    def join(self, seconds: float) -> None:
        self._process.close()

    def _start(self) -> None:
        self._process = ChildProcess("reader_worker", self.name, self._packer)
