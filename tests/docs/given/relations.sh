echo '{"type": "object"}' | docschema publish publisher -
echo '{"type": "object"}' | docschema publish author -
docschema publish book book.json
repeat 2 '{"_id": "p#"}' | docschema import - --schema publisher
repeat 4 '{"_id": "b#", "publisher": "p2"}' | sed '/b[14]/s/p2/p1/' | docschema import - --schema book
docschema join --install
echo '{"_id": "u1"}' | docschema import - --bucket users
repeat 2 '{"_id": "o#", "userId": "u1"}' | docschema import - --bucket orders
