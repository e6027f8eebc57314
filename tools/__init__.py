"""Development tools. None is in the wheel."""
