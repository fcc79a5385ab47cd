export DOCSCHEMA_STORE=mongodb://localhost/tutorial
