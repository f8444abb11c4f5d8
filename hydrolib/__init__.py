"""Models, metrics and data for the study "Do river graphs help?"."""

# Deltares publishes other packages under this name; both can be installed together.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
