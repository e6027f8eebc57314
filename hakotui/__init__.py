"""A terminal monitor for HAKONIWA-G3 dialogue experiments.

The public Python API is what `__all__` lists here. Every submodule is internal.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
