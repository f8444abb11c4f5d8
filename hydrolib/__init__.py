"""Models, metrics and data for the study "Do river graphs help?"."""

# Deltares publishes other packages under this name; both can be installed together.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)

import warnings

# Importing torch-geometric raises this; none of our models is scripted.
warnings.filterwarnings("ignore", r"`torch\.jit\.script` is ", FutureWarning)
