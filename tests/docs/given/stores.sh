echo '{}' | docschema publish order - --store couchdb://admin:secret@db.example.com --bucket orders
echo '{}' | docschema import - --schema order --store couchdb://admin:secret@db.example.com --bucket orders
export DOCSCHEMA_PASSWORD=secret
