cp "$VEGA/movies.json" .
