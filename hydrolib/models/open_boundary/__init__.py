"""PRSOBG and the models it is compared with. All forecast one step and feed it back."""
