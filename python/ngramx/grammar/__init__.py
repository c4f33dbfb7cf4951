"""Grammars and word classes, chosen by minimum description length."""

from .frames import FrameClass, FrameClasses, classes
from .induction import induce
from .rules import Coverage, Grammar, Rule
from .tree import Tree
from .treebank import verb_frames

__all__ = [
    "Coverage",
    "FrameClass",
    "FrameClasses",
    "Grammar",
    "Rule",
    "Tree",
    "classes",
    "induce",
    "verb_frames",
]
