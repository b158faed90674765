"""Results as one table with fixed column types: JSON Lines, CSV or Parquet."""
