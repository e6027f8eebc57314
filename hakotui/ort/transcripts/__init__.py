"""Conversations from logs and exports."""
