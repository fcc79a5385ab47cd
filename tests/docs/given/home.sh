export DOCSCHEMA_STORE=mongodb://localhost/home DOCSCHEMA_BUCKET=orders
echo '{}' | docschema publish order -
