echo '{"properties": {"grade": {"type": "integer"}}}' > person.json
repeat 300 '{"grade": #}' | sed '4s/4/"four"/' > staff.jsonl
