"""OLD"""

from typing import Any

Evidence = Any
FLAGS = ("repeat", "leak", "meta", "cut")
