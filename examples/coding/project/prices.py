def share(cents: int, people: int) -> list[int]:
    """Split a bill so that the shares add up, and differ by a cent at most."""
    raise NotImplementedError
