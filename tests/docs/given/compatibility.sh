schema() { printf '{\n  "type": "object",\n  "properties": {\n    "age": {\n      "type": "%s"\n    }\n  }\n}\n' "$1"; }
schema integer > old.json
schema string > new.json
