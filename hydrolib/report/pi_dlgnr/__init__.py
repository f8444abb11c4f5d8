"""The claims, tables and figures of the PI-DLGNR chapter."""
