"""Figures across runs: where they moved, what else changed then, and by model or scenario."""
