"""The tables, figures and claims of the head-to-head chapter."""
