"""The tables, figures and claims of the PRSOBG chapter."""
