"""OLD"""

from hakotui.analysis.flags import evidence

__all__ = ["evidence"]
