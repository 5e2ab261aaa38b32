"""Buses and stores. They move and keep data; every rule lives above them."""
