echo '{"type": "module"}' > package.json
