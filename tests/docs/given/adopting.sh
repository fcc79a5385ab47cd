repeat 40 '{"type": "order", "id": #, "total": #.5, "lines": [{"product": "p#", "count": 2}]}' > orders.jsonl
{ cat orders.jsonl; repeat 4 '{"type": "shop", "name": "Shop #"}'; echo '{"note": "no kind"}'; } > records.jsonl
docschema import records.jsonl --store mongodb://localhost/shop --bucket records
docschema import records.jsonl --bucket records
docschema import orders.jsonl
docschema settings --kind-field type
repeat 4 '{"_id": "u#", "name": "User #"}' | docschema import - --store mongodb://localhost/app --bucket users
repeat 40 '{"userId": "u1", "total": #.5}' | docschema import - --store mongodb://localhost/app --bucket orders
