"""The ingest and scoring loops, and the upkeep that runs beside them."""
