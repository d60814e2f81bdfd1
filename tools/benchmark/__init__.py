"""Our speed and memory, as ratios to baselines from the same run."""
