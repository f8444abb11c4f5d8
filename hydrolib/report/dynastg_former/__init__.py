"""The DynaSTG-Former chapter's claims, tables and figures."""
