echo '{"required": ["surname"], "properties": {"surname": {"type": "string"}}}' | docschema publish person -
repeat 3 '{"surname": "Sample #"}' | docschema import - --schema person
echo '{"required": ["lastName"], "properties": {"lastName": {"type": "string"}}}' > person.json
echo '{"fields": ["opposite_mm", "adjacent_mm", "radians"]}' | docschema layouts publish triangle -
echo '{"fields": ["opposite_cm", "hypotenuse_cm", "degrees"]}' | docschema layouts publish triangle -
docschema migrations add triangle.json
docschema serve
