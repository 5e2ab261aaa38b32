"""A Prometheus server."""

from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path

from .install import conda_prefix
from .service import Service


class Prometheus(Service):
    def __init__(self, folder: Path, port: int | None = None, *, config: Path) -> None:
        super().__init__(folder, port)
        self.config = config.resolve()

    @classmethod
    def install(cls) -> Path:
        return conda_prefix("prometheus", "prometheus ==2.34.0")

    def _prepare(self) -> list[str]:
        return [
            str(self.install() / "bin" / "prometheus"),
            f"--config.file={self.config}",
            f"--storage.tsdb.path={self.folder / 'data'}",
            f"--web.listen-address={self.address}",
        ]

    def _ready(self) -> bool:
        try:
            with closing(HTTPConnection(self.address, timeout=1)) as connection:
                connection.request("GET", "/-/ready")
                return connection.getresponse().status == HTTPStatus.OK
        except OSError:
            return False
