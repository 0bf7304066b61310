"""Diagrams with their truth, from Graphviz, Mermaid and a composer of our own."""
