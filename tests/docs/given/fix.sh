repeat 3 '{"docType": "person", "age": 30}' | docschema import -
repeat 2 '{"docType": "person", "age": "41"}' | docschema import -
echo '{"properties": {"age": {"type": "integer"}}}' | docschema publish person -
docschema settings --kind person=person
