"""Suggesting which world object a missed name meant. It never adopts or invents one."""
