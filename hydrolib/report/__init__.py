"""From summaries to claims, tables, figures and the site."""

import warnings

# Libraries that look for notebook widgets would put this, with a local path, on the page.
warnings.filterwarnings("ignore", "IProgress not found")
