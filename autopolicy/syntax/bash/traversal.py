"""Visiting a syntax tree."""

from collections.abc import Iterator
from typing import Any

from autopolicy.syntax.bash.nodes import Script, Simple, Word


def descendants(root: Script | Word) -> Iterator[object]:
    """Every node and sequence of nodes in a tree, each before those that it holds."""
    stack: list[Any] = [root]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(field for field in reversed(node) if isinstance(field, (tuple, list)))


def walk(script: Script | Word) -> Iterator[Simple]:
    """Every simple command anywhere in the tree, each before those in its substitutions."""
    return (node for node in descendants(script) if isinstance(node, Simple))
