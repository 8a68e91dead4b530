"""The dashboard's pages. Each module defines a `page`, with layout and callbacks only."""

from importlib import import_module
from pkgutil import iter_modules

PAGES = [import_module(f"pages.{module.name}").page for module in iter_modules(__path__)]
