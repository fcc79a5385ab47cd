echo '{"properties": {"delay": {"type": "integer"}, "origin": {"type": "string"}}}' | docschema publish flight -
repeat 20 '{"delay": #, "origin": "DTW"}' | docschema import - --schema flight
head -1 triangles.jsonl | docschema import -
tail -1 triangles.jsonl | docschema import -
echo '{"fields": ["adjacent_mm", "opposite_mm", "radians"]}' > swapped.json
docschema serve
