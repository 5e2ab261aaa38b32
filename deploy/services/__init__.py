"""Real Apache Kafka, MongoDB and Prometheus on loopback, without Docker, for the tests and `make services`.

`service` starts and stops any server, `install` downloads programs, and `validators` check deploy/'s files.
"""

from .install import conda_prefix
from .kafka import Kafka
from .mongodb import MongoDB
from .prometheus import Prometheus
from .service import Service, ServiceError, free_port

__all__ = [
    "Kafka",
    "MongoDB",
    "Prometheus",
    "Service",
    "ServiceError",
    "conda_prefix",
    "free_port",
]
