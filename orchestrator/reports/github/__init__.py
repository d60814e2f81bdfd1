"""What GitHub Actions shows of a run: annotations and a job summary."""
