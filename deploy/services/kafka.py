"""An Apache Kafka node in KRaft mode."""

import base64
import subprocess
import uuid
from collections.abc import Mapping
from pathlib import Path

from .install import java_home, maven_jars
from .service import HOST, Service, ServiceError, free_port

JVM_OPTIONS = [
    "-Xms512m",
    "-Xmx512m",
    # The quick compiler and one collector thread leave the cores to the program under test.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
]

PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": (
        "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL"
    ),
    "log.dirs": "data",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "log.cleaner.dedupe.buffer.size": str(16 * 2**20),
    # After a crash, the broker cannot register again until its last session has expired.
    "broker.session.timeout.ms": "2000",
    "broker.heartbeat.interval.ms": "250",
}


class Kafka(Service):
    """`properties` override the broker's, except that `listeners` adds to the plaintext listener."""

    def __init__(
        self, folder: Path, port: int | None = None, *, properties: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(folder, port)
        self._properties = dict(properties or {})
        self._cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self._controller = f"{HOST}:{free_port()}"

    def further_broker(self, folder: Path, node: int, properties: Mapping[str, str]) -> "Kafka":
        """A further broker for the same cluster. The first node stays the only controller."""
        broker = Kafka(folder, properties={**properties, "process.roles": "broker", "node.id": str(node)})
        broker._cluster, broker._controller = self._cluster, self._controller
        return broker

    @classmethod
    def install(cls) -> Path:
        java_home()
        return maven_jars("kafka", Path(__file__).with_name("pom.xml"))

    def _prepare(self) -> list[str]:
        java = [str(java_home() / "bin" / "java"), *JVM_OPTIONS, "-cp", str(self.install() / "*")]
        config = self.folder / "server.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in self._settings().items()))
        if not (self.folder / "data" / "meta.properties").exists():
            self._format_storage(java, config)
        return [*java, "kafka.Kafka", str(config)]

    def _ready(self) -> bool:
        # Logged once the broker is unfenced and its listeners take requests.
        return "Kafka Server started" in self._output()

    def _settings(self) -> dict[str, str]:
        settings = PROPERTIES | self._properties
        listeners = f"PLAINTEXT://{self.address}"
        if "controller" in settings["process.roles"]:
            listeners += f",CONTROLLER://{self._controller}"
        if extra := self._properties.get("listeners"):
            listeners += f",{extra}"
        return settings | {"listeners": listeners, "controller.quorum.voters": f"1@{self._controller}"}

    def _format_storage(self, java: list[str], config: Path) -> None:
        command = [
            *java,
            "kafka.tools.StorageTool",
            "format",
            f"--cluster-id={self._cluster}",
            f"--config={config}",
        ]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if result.returncode:
            raise ServiceError(f"Kafka could not format {self.folder}:\n{result.stdout}{result.stderr}")
