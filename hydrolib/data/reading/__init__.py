"""From the files that hydrologists have to the data model."""
