export DOCSCHEMA_STORE=mongodb://localhost/enforce
echo '{"properties": {"email": {"type": "string", "format": "email"}}}' | docschema publish person -
echo '{}' | docschema import - --schema person
