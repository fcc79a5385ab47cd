docschema serve --demo
echo '{"type": "module"}' > package.json
