import time


def until(condition):
    """Wait for another thread or process."""
    deadline_s = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    return value
