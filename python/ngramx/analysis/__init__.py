"""Study a query language."""
