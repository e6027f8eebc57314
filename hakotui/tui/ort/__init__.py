"""The guided ORT screens: one per step."""
