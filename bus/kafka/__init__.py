"""The bus as a Kafka topic, through kafka-python.

Start at `bus.py`, which delegates to `producing.py`, `consuming.py` and `admin.py`. All three get their
clients from `clients.py`.
"""
