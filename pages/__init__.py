"""One file a page: layout and wiring, no arithmetic. Each file has a `page`."""

from importlib import import_module
from pkgutil import iter_modules

PAGES = [import_module(f"pages.{module.name}").page for module in iter_modules(__path__)]
