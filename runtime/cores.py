"""How many cores this process may use."""


def usable_cores() -> int:
    """Within its CPU affinity and its container's quota."""
    from joblib import cpu_count  # slow to import

    return int(cpu_count())
