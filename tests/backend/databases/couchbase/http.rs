//! The management API and the query service.

use std::cmp::Ordering;
use std::io::{self, BufRead, BufReader, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use serde_json::{Value, json};

use super::{BUCKET, Bucket, Collection, Couchbase, PASSWORD, Stream, USER};

pub fn serve(server: &Couchbase, stream: &mut dyn Stream) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head)? == 0 {
                return Ok(());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head.as_bytes()).unwrap();
        let header = |name: &str| {
            let found = request.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name));
            found.map_or("", |it| str::from_utf8(it.value).unwrap())
        };
        let mut body = String::new();
        stream
            .by_ref()
            .take(header("content-length").parse().unwrap_or(0))
            .read_to_string(&mut body)?;

        let known = header("authorization")
            == format!("Basic {}", BASE64.encode(format!("{USER}:{PASSWORD}")));
        let (status, answer) = match known {
            true => {
                route(&mut server.bucket(), request.method.unwrap(), request.path.unwrap(), &body)
            }
            false => (401, Value::Null),
        };
        let answer = format!("{answer:#}");
        let head = format!(
            "HTTP/1.1 {status} \r\ncontent-type: application/json\r\ncontent-length: {}",
            answer.len()
        );
        stream.get_mut().write_all(format!("{head}\r\n\r\n{answer}").as_bytes())?;
        stream.get_mut().flush()?;
    }
}

fn route(bucket: &mut Bucket, method: &str, path: &str, body: &str) -> (u16, Value) {
    let segments: Vec<&str> = path.split('/').filter(|it| !it.is_empty()).collect();
    let field =
        |name: &str| body.split('&').find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
    let name = field("name").unwrap_or_default().to_owned();
    let max_ttl = field("maxTTL").map_or(0, |it| it.parse().unwrap());
    let made = |is_new, kind| match is_new {
        true => (200, json!({"uid": "1"})),
        false => (400, json!({"errors": {"_": format!("{kind} with this name already exists")}})),
    };
    match (method, &segments[..]) {
        ("GET", ["pools", "default", "buckets"]) => (
            200,
            json!([{
                "name": BUCKET, "bucketType": "membase", "quota": {"ram": 1, "rawRAM": 1},
                "maxTTL": bucket.max_ttl, "replicaNumber": bucket.replicas,
            }]),
        ),
        ("GET", ["pools", "default", "buckets", BUCKET, "scopes"]) => (200, manifest(bucket)),
        ("POST", ["pools", "default", "buckets", BUCKET, "scopes"]) => {
            made(bucket.scopes.insert(name), "Scope")
        }
        ("POST", ["pools", "default", "buckets", BUCKET, "scopes", scope, "collections"])
            if bucket.scopes.contains(*scope) =>
        {
            let is_new = bucket.id(&format!("{scope}.{name}")).is_none();
            let collection =
                Collection { scope: (*scope).to_owned(), name, max_ttl, ..Collection::default() };
            bucket.collections.extend(is_new.then_some(collection));
            made(is_new, "Collection")
        }
        (
            "DELETE",
            ["pools", "default", "buckets", BUCKET, "scopes", scope, "collections", name],
        ) => {
            // Its id is never given again.
            *bucket.collection(&format!("{BUCKET}.{scope}.{name}")) = Collection::default();
            (200, json!({"uid": "1"}))
        }
        ("POST", ["query", "service"]) => {
            let query: Value = body.parse().unwrap();
            let arguments: Vec<&str> =
                query["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            let statement = query["statement"].as_str().unwrap();
            let id = &query["client_context_id"];
            match execute(bucket, statement, &arguments) {
                Some(rows) => (
                    200,
                    json!({
                        "requestID": "0", "clientContextID": id, "signature": "json", "results": rows, "status": "success",
                    }),
                ),
                None => (
                    400,
                    json!({
                        "requestID": "0", "clientContextID": id, "status": "fatal",
                        "errors": [{"code": 3000, "msg": format!("the stand-in cannot run {statement}")}],
                    }),
                ),
            }
        }
        _ => (404, "Requested resource not found.".into()),
    }
}

fn manifest(bucket: &Bucket) -> Value {
    let scope = |name: &String| {
        let own = bucket.collections.iter().enumerate().filter(|(_, it)| it.scope == *name);
        let own = own.map(
            |(id, it)| json!({"name": it.name, "uid": format!("{id:x}"), "maxTTL": it.max_ttl}),
        );
        json!({"name": name, "uid": "0", "collections": own.collect::<Value>()})
    };
    json!({"uid": "1", "scopes": bucket.scopes.iter().map(scope).collect::<Value>()})
}

/// Like a recent server, it lists keys without an index too.
fn execute(bucket: &mut Bucket, statement: &str, arguments: &[&str]) -> Option<Vec<Value>> {
    if let Some(condition) = statement.strip_prefix("SELECT RAW name FROM system:indexes WHERE ") {
        let has = bucket.collection(&arguments.join(".")).has_primary_index;
        return Some(Vec::from_iter(
            (has && condition.starts_with("is_primary = true")).then(|| "#primary".into()),
        ));
    }
    let words: Vec<&str> = statement.split(' ').collect();
    let collection =
        bucket.collection(&words.iter().find(|it| it.contains("`.`"))?.replace('`', ""));
    match words[..] {
        ["CREATE", "PRIMARY", "INDEX", "IF", "NOT", "EXISTS", "ON", _] => {
            collection.has_primary_index = true;
            Some(Vec::new())
        }
        ["SELECT", "RAW", "COUNT(*)", "FROM", _] => Some(vec![collection.items.len().into()]),
        [
            "SELECT",
            "RAW",
            "META(d).id",
            "FROM",
            _,
            "AS",
            "d",
            "WHERE",
            ref conditions @ ..,
            "ORDER",
            "BY",
            "META(d).id",
            "LIMIT",
            limit,
            "OFFSET",
            offset,
        ] => {
            let meets = |key: &&String| {
                conditions.split(|word| *word == "AND").all(|condition| {
                    let ["META(d).id", operator, place] = condition else {
                        panic!("{condition:?}")
                    };
                    let bound = arguments[place[1..].parse::<usize>().unwrap() - 1];
                    operator.contains(match key.as_str().cmp(bound) {
                        Ordering::Less => '<',
                        Ordering::Equal => '=',
                        Ordering::Greater => '>',
                    })
                })
            };
            let keys = collection.items.keys().filter(meets).skip(offset.parse().ok()?);
            Some(keys.take(limit.parse().ok()?).map(|key| key.as_str().into()).collect())
        }
        _ => None,
    }
}
