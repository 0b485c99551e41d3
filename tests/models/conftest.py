# All their tests are slow, and importing torch or lm-eval only to deselect them takes seconds.
ALL_SLOW = (
    "test_addresses.py",
    "test_checkpoints.py",
    "test_machine.py",
    "test_probabilities.py",
    "tuned",
)


def pytest_ignore_collect(collection_path, config):
    if config.option.markexpr == "not slow" and collection_path.name in ALL_SLOW:
        return True
    return None  # False would overrule pytest's own reasons to ignore a path
