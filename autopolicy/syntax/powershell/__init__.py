"""PowerShell text to a tree.

tree-sitter-pwsh reads statements and expressions. It misreads strings, comments and a command's arguments, often with
no error, so `scanner` reads those first and hands the grammar a masked copy. The two must then agree on where each
command and string is. What they do not agree on becomes an `unclear` node, which still holds the commands in it.
"""

from autopolicy.syntax.powershell.nodes import Node, walk
from autopolicy.syntax.powershell.scanner import parse

__all__ = ["Node", "parse", "walk"]
