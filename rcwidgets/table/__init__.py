"""From a table to inputs, an outcome and the rows that belong together, for every study."""
