//! References, on a library of publishers, books and authors that is kept in all four patterns.

mod advice;
mod buckets;
mod checks;
mod declaring;
mod guards;
mod joins;

use serde_json::{Value, json};

use crate::support::{Fixture, Folder, object, tagged};

const PUBLISHERS: usize = 5;
const BOOKS: usize = 24;
const AUTHORS: usize = 8;

fn key_of(schema: &str) -> Value {
    json!({"type": "string", "x-references": schema})
}

fn keys_of(schema: &str) -> Value {
    json!({"type": "array", "items": key_of(schema)})
}

fn entry(schema: &str, key: impl ToString, document: Value) -> (String, Value) {
    (key.to_string(), tagged(schema, "1.0.0", document))
}

/// Pairs of publisher and book. The last publisher has no book, and the last book no publisher.
fn imprints() -> Vec<(String, String)> {
    (0..BOOKS - 1)
        .map(|book| (format!("p{}", book * book % 7 % (PUBLISHERS - 1)), format!("b{book:02}")))
        .collect()
}

/// Pairs of book and author. Some books have no author, and the last author has no book.
fn credits() -> Vec<(String, String)> {
    let authors = |book: usize| (0..book % 4).map(move |nth| (book + 2 * nth) % (AUTHORS - 1));
    (0..BOOKS)
        .flat_map(|book| authors(book).map(move |it| (format!("b{book:02}"), format!("a{it}"))))
        .collect()
}

fn library_documents() -> Vec<(String, Value)> {
    let (imprints, credits) = (imprints(), credits());
    let seconds = |pairs: &[(String, String)], first: &str| -> Vec<_> {
        pairs.iter().filter(|(own, _)| own == first).map(|(_, second)| second.clone()).collect()
    };
    let publishers = (0..PUBLISHERS).map(|number| format!("p{number}")).map(|key| {
        let titles = seconds(&imprints, &key);
        let catalogue: Value = titles.iter().map(|book| json!({"name": book})).collect();
        entry("publisher", &key, json!({"name": key, "titles": titles, "catalogue": catalogue}))
    });
    let books = (0..BOOKS).map(|number| format!("b{number:02}")).map(|key| {
        let publisher = imprints.iter().find(|(_, book)| *book == key).map(|(own, _)| own);
        entry(
            "book",
            &key,
            json!({"name": key, "publisher": publisher, "authors": seconds(&credits, &key)}),
        )
    });
    let authors =
        (0..AUTHORS).map(|it| entry("author", format!("a{it}"), json!({"name": format!("a{it}")})));
    let imprint = |(publisher, book): &(String, String)| {
        entry(
            "imprint",
            format!("i-{publisher}-{book}"),
            json!({"publisher": publisher, "book": book}),
        )
    };
    let credit = |(book, author): &(String, String)| {
        entry("credit", format!("c-{book}-{author}"), json!({"book": book, "author": author}))
    };
    publishers
        .chain(books)
        .chain(authors)
        .chain(imprints.iter().map(imprint))
        .chain(credits.iter().map(credit))
        .collect()
}

async fn library_schemas(folder: Folder) -> Fixture {
    let fixture = Fixture::on(folder).await;
    let (name, publisher) =
        (json!({"type": "string"}), json!({"anyOf": [key_of("publisher"), {"type": "null"}]}));
    let catalogue = json!({"type": "array", "items": object(json!({"name": name}))});
    for (schema, properties) in [
        ("author", json!({"name": name})),
        ("publisher", json!({"name": name})),
        ("book", json!({"name": name, "publisher": publisher, "authors": keys_of("author")})),
        // Its documents name the version before this one, and are held to the reference all the same.
        ("publisher", json!({"name": name, "titles": keys_of("book"), "catalogue": catalogue})),
        ("imprint", json!({"publisher": key_of("publisher"), "book": key_of("book")})),
        ("credit", json!({"book": key_of("book"), "author": key_of("author")})),
    ] {
        fixture.publish(schema, object(properties)).await;
    }
    fixture
}

async fn library(folder: Folder) -> Fixture {
    let fixture = library_schemas(folder).await;
    fixture.plant_all(library_documents()).await;
    fixture
}

/// The lines that a command prints, which must succeed.
fn printed(folder: &Folder, line: &str) -> Vec<Value> {
    let ran = folder.run(line);
    assert_eq!(ran.status, 0, "{line}: {}", ran.error);
    ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or("-").to_owned()
}
