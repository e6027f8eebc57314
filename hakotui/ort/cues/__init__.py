"""The no-cue checker (無誘導制約)."""
