"""The fit loop, the run store and run summaries."""
