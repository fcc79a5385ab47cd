echo '{"_id": "p1", "docType": "product", "name": "Cup", "price": "3"}' | docschema import -
echo '{"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}}' | docschema publish product -
docschema settings --kind product=product
