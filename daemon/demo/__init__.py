"""A made-up sample: three days in Velmora, a town that does not exist."""
