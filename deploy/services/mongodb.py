"""MongoDB as a replica set of one, because transactions need a replica set."""

from pathlib import Path
from typing import Any

from pymongo import MongoClient
from pymongo.errors import ConnectionFailure, OperationFailure

from .install import conda_prefix
from .service import HOST, Service

REPLICA_SET = "credstream"


class MongoDB(Service):
    version = "8.3.7"

    @classmethod
    def install(cls) -> Path:
        return conda_prefix("mongodb", f"mongodb =={cls.version}")

    def url(self, database: str) -> str:
        return f"mongodb://{self.address}/{database}"

    def _prepare(self) -> list[str]:
        data = self.folder / "data"
        data.mkdir(exist_ok=True)
        return [
            str(self.install() / "bin" / "mongod"),
            f"--dbpath={data}",
            f"--bind_ip={HOST}",
            f"--port={self.port}",
            "--nounixsocket",
            f"--replSet={REPLICA_SET}",
            "--oplogSize=512",
            "--quiet",
            # The transaction of a killed client holds its locks for this long.
            "--setParameter=transactionLifetimeLimitSeconds=10",
            "--setParameter=diagnosticDataCollectionEnabled=false",
            # Otherwise a clean shutdown waits 15 s for clients to move to other members.
            "--setParameter=shutdownTimeoutMillisForSignaledShutdown=0",
        ]

    def _ready(self) -> bool:
        client: MongoClient[dict[str, Any]]
        try:
            with MongoClient(self.address, directConnection=True, serverSelectionTimeoutMS=200) as client:
                hello = client.admin.command("hello")
                if "setName" not in hello and not client.local.system.replset.find_one():
                    members = [{"_id": 0, "host": self.address}]
                    client.admin.command("replSetInitiate", {"_id": REPLICA_SET, "members": members})
                return bool(hello["isWritablePrimary"])
        except (ConnectionFailure, OperationFailure):  # It refuses commands while it recovers.
            return False
