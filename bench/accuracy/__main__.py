"""Print the tables whose names begin with any argument, or all of them."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
    if module.name.startswith("_"):
        continue
    for name, make_table in import_module(f".{module.name}", __package__).TABLES.items():
        if len(sys.argv) == 1 or name.startswith(tuple(sys.argv[1:])):
            print(f"\n{name}: {make_table.__doc__}\n", flush=True)
            try:
                print(make_table().to_string(float_format="{:.4f}".format, na_rep="-"), flush=True)
            except OSError as error:
                print(f"skipped: {error}")
