"""Four stock-prediction papers, reproduced on real market data."""
