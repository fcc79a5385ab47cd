for total in 35 18 42; do echo "{\"type\": \"order\", \"total\": $total}"; done | docschema import - --store shop.db --bucket shop
echo '{"type": "object", "properties": {"total": {"type": "integer"}}}' | docschema publish order - --store shop.db --bucket shop
docschema settings --kind-field type --kind order=order --store shop.db --bucket shop
