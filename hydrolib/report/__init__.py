"""From summaries to claims, tables, figures and the site."""
