"""Runs roles as threads or child processes, and keeps them alive. Start at `supervisor.py`.

A child process runs `worker.py` for a consumer, or `reader_worker.py` for the pool in `readers.py`. Both talk
to their parent through `pipes.py`.
"""
