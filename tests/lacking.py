"""What a test does without a model or the reference material."""

import os

import pytest


def lacks(what):
    """Skips on a developer's machine. In CI a skip would hide that nothing was tested."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"needs {what}, and CI may not skip it", pytrace=False)
    pytest.skip(f"needs {what}")
