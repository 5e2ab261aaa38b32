"""Runs roles as threads or child processes, and keeps them alive."""
