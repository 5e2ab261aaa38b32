"""Work on a store that runs once and ends, for the commands and the Python API. Each module is one job."""
