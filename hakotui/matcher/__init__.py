"""Suggesting which object of the world a blocked target meant. Nothing is ever adopted."""
