docschema serve --demo
