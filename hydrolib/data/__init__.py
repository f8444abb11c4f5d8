"""The data model, and the way from a record to training windows."""
