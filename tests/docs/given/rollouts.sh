echo '{"required": ["price"], "properties": {"price": {"type": "number"}}}' | docschema publish product -
docschema settings --kind-field type --kind product=product
repeat 3 '{"type": "product", "price": 5}' | docschema import -
