"""Which of my thousands of variables matter? Studies, reports and widgets that answer it."""

import lazy_loader

from rcwidgets.core.caches import provide_caches

provide_caches()

# The names are those of `__init__.pyi`. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
