"""The PGRGrN chapter's claims, tables and figures."""
