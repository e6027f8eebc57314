import pytest

from tests.lacking import lacks


@pytest.mark.parametrize(("ci", "outcome"), [("true", pytest.fail), ("", pytest.skip)])
def test_only_outside_ci_is_a_test_skipped(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match="a model") as raised:
        lacks("a model")
    assert raised.type is outcome.Exception
