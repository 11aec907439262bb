"""Rankings as tables, notebook cells and charts."""
