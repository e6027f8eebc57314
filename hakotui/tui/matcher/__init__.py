"""The matcher on screen."""
