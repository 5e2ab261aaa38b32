"""The bus carries messages from the sources to ingest.

`base.py` defines the interface. `kafka.py` implements it on a Kafka topic, and `inprocess.py` in memory.
"""
