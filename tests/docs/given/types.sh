mkdir src
echo '{"properties": {"name": {"type": "string"}}}' | docschema publish publisher - --bucket library
echo '{"properties": {"title": {"type": "string"}, "publisher": {"type": "string", "x-references": "publisher"}}}' |
  docschema publish book - --bucket library
docschema serve
