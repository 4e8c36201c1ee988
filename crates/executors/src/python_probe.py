"""Prints where this interpreter finds its packages, as JSON."""
import json
import os
import site
import sys

packages = {}
for name, module in list(sys.modules.items()):
    # These are the import hooks of editable installs by setuptools, and by the editables library.
    if name.startswith("__editable__"):
        packages.update(getattr(module, "MAPPING", {}))
    if name == "editables.redirector":
        packages.update(module.RedirectingFinder._redirections)

own = os.path.join(sys.prefix, "")
print(json.dumps({
    "venv": sys.prefix if sys.prefix != sys.base_prefix else None,
    "sites": [folder for folder in site.getsitepackages() if folder.startswith(own) and os.path.isdir(folder)],
    "folders": [folder for folder in sys.path if os.path.isabs(folder) and not folder.startswith(own)],
    "packages": packages,
}))
