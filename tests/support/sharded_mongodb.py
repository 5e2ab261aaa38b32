"""The smallest sharded MongoDB with logins: a config server that is also the shard, and a mongos."""

from contextlib import contextmanager, suppress

from pymongo import MongoClient
from pymongo.errors import ConnectionFailure, OperationFailure

from deploy.services import MongoDB
from deploy.services.mongodb import REPLICA_SET


class _ConfigShard(MongoDB):
    def _prepare(self):
        usual = [each for each in super()._prepare() if "transactionLifetime" not in each]
        return [*usual, "--configsvr", "--keyFile=../key"]

    def _ready(self):
        with suppress(ConnectionFailure, OperationFailure), _client(self) as client:
            if client.admin.command("hello")["isWritablePrimary"]:
                return True
            members = [{"_id": 0, "host": self.address}]
            client.admin.command("replSetInitiate", {"_id": REPLICA_SET, "members": members})
        return False


class _Router(MongoDB):
    def __init__(self, folder, config):
        super().__init__(folder)
        self._config = config

    def _prepare(self):
        return [
            str(self.install() / "bin" / "mongos"),
            f"--configdb={REPLICA_SET}/{self._config.address}",
            *("--bind_ip=127.0.0.1", f"--port={self.port}", "--nounixsocket", "--keyFile=../key"),
        ]

    def _ready(self):
        with suppress(ConnectionFailure), _client(self) as client:
            return client.admin.command("hello")["ok"]
        return False


@contextmanager
def sharded_cluster(folder, users):
    """Yields the mongos's address. `users` are (database, name, password, roles)."""
    (folder / "key").touch(0o600)
    (folder / "key").write_text("madeupkey")
    config = _ConfigShard(folder / "config")
    router = _Router(folder / "router", config)
    try:
        config.start()
        router.start()
        with _client(router) as first:
            first.admin.command("createUser", "root", pwd="root", roles=["root"])
        with _client(router, username="root", password="root") as root:
            root.admin.command("transitionFromDedicatedConfigServer")
            for database, name, password, roles in users:
                root[database].command("createUser", name, pwd=password, roles=roles)
        yield router.address
    finally:
        router.kill()
        config.kill()


def _client(server, **login):
    return MongoClient(server.address, directConnection=True, serverSelectionTimeoutMS=500, **login)
