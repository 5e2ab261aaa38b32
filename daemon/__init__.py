"""The program itself: it puts the other packages together, and runs them.

`main.py` starts the command line in `cli/`. A command that takes in posts (`replaying.py`, `live.py`) builds
a pipeline (`pipeline.py`), whose threads and processes `supervision/` keeps alive. Other work on a store is
in `jobs/`. `views/` prints the results, and `demo/` makes the sample.
"""
