"""The tests behind the root cause study's verdicts."""
