export DOCSCHEMA_STORE=mongodb://localhost/types
docschema import - --bucket orders <<'END'
{"_id": "o1", "userId": {"$oid": "65a1b2c3d4e5f60718293a4b"}, "placedAt": {"$date": "2030-01-01T09:30:00Z"}, "total": {"$numberDecimal": "5.00"}}
{"_id": "o2", "userId": {"$oid": "65a1b2c3d4e5f60718293a4b"}, "placedAt": "2030-01-01T10:00:00Z", "total": {"$numberDecimal": "7.50"}}
END
