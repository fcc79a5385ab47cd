docschema serve
