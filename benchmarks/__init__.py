"""Timings, each as a ratio to a baseline that does the same work in the same run."""
