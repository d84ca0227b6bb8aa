"""Each paper's own experiments: `python -m bench.papers.<name>`."""
