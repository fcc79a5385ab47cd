docschema serve
echo '{"properties": {"id": {"type": "string"}, "name": {"type": "string"}, "grade": {"type": "integer"}}}' > person.json
docschema publish hr-person person.json
docschema publish hr-person person.json --bucket staff
{ echo id,name,grade; repeat 9 'p#,Sample #,#'; } > staff.csv
