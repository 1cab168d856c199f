#!python
"""The wheel's `tabwright` command. It becomes the program, without importing the package."""

import importlib.util
import os
import sys

package = importlib.util.find_spec("tabwright")
if not package or not package.origin:
    sys.exit("the tabwright package is missing: install it again")
os.execv(os.path.join(os.path.dirname(package.origin), "bin", "tabwright"), sys.argv)
