export DOCSCHEMA_BUCKET=staff
# Documents go in before their schema does, as only then can they be invalid.
repeat 300 '{"_id": "person-#", "docType": "worker", "grade": 3, "email": "worker#@example.com"}' |
  sed -E '/"person-(17|42)"/s/3,/"senior",/; /"person-58"/s/@/ at /; /"person-(120|60)"/s/}/, "legacyBadge": 1}/' |
  docschema import -
echo '{"properties": {"grade": {"type": "integer"}, "email": {"format": "email"}}}' | docschema publish hr-person -
docschema settings --kind worker=hr-person
