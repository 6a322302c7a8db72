"""What is known of HIP: its versions, the names that it declares, and a model of its headers."""

import os

MODEL = os.path.join(os.path.dirname(os.path.realpath(__file__)), "model")
"""The folder that stands in for HIP's `include`."""
