//! Serves the editor's files, and its page for every address that is not the API's.

use std::borrow::Cow;
use std::io;

use axum::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use docschema_bucket::parallel::blocking;
use rust_embed::Embed;

use crate::conditional::{cached, is_known};
use crate::problem::{Failure, Result};

const PAGE: &str = "index.html";

#[derive(Embed)]
#[folder = "$DOCSCHEMA_EDITOR"]
#[allow_missing = true]
struct Files;

pub fn is_built() -> bool {
    Files::get(PAGE).is_some()
}

pub async fn file(method: Method, uri: Uri, headers: HeaderMap) -> Result {
    let path = uri.path().trim_start_matches('/').to_owned();
    let missing = |detail: &str| Failure::new(StatusCode::NOT_FOUND, detail);
    if path.split('/').next() == Some("api") || !matches!(method, Method::GET | Method::HEAD) {
        return Err(missing("there is no such route; /api/openapi.json lists them"));
    }
    let accepted = headers.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    let takes_brotli = accepted.is_some_and(lists_brotli);
    let is_asset = path.starts_with("assets/");
    let found = blocking(move || {
        Ok(Found::read(if is_asset || Files::get(&path).is_some() { &path } else { PAGE }))
    });
    let mut found = found.await?.ok_or_else(|| match is_asset {
        true => missing("the editor has no such file"),
        false => missing("this program was built without the editor; `cargo xtask dist` adds it"),
    })?;
    if found.is_brotli && !takes_brotli && !is_known(&headers, &found.tag) {
        found = blocking(move || Ok(found.decompressed()?)).await?;
    }
    let Found { kind, tag, is_brotli, data } = found;
    Ok(cached(&headers, &tag, || {
        let described = [(CONTENT_TYPE, kind), (VARY, ACCEPT_ENCODING.to_string())];
        (described, is_brotli.then_some([(CONTENT_ENCODING, "br")]), data)
    }))
}

struct Found {
    kind: String,
    tag: String,
    is_brotli: bool,
    data: Cow<'static, [u8]>,
}

impl Found {
    /// An optimised editor has only the `.br` of each file that compresses.
    fn read(name: &str) -> Option<Self> {
        let packed = Files::get(&format!("{name}.br"));
        let (is_brotli, file) = (packed.is_some(), packed.or_else(|| Files::get(name))?);
        let kind = mime_guess::from_path(name).first_or_octet_stream().to_string();
        let tag = hex::encode(&file.metadata.sha256_hash()[..8]);
        Some(Self { kind, tag, is_brotli, data: file.data })
    }

    fn decompressed(self) -> io::Result<Self> {
        let mut plain = Vec::new();
        brotli_decompressor::BrotliDecompress(&mut &*self.data, &mut plain)?;
        Ok(Self { is_brotli: false, data: plain.into(), ..self })
    }
}

/// A weight of zero is a refusal.
fn lists_brotli(encodings: &str) -> bool {
    encodings.split(',').any(|entry| {
        let (name, weight) = entry.split_once(';').unwrap_or((entry, ""));
        let weight = weight.split_once('=').and_then(|(_, it)| it.trim().parse::<f32>().ok());
        name.trim().eq_ignore_ascii_case("br") && weight.is_none_or(|weight| weight > 0.0)
    })
}

#[test]
fn brotli_is_found_whatever_its_weight_unless_that_is_zero() {
    assert!(["br", "gzip, br", "gzip;q=0.8, BR; q=1.0", "br;q=0.1"].into_iter().all(lists_brotli));
    assert!(!["", "gzip", "br;q=0", "br; q=0.000, gzip", "brx"].into_iter().any(lists_brotli));
}

#[test]
fn a_file_is_decompressed_for_a_client_without_brotli() {
    let data = Cow::Borrowed(&b"\x0b\x02\x80hello\x03"[..]);
    let packed = Found { kind: String::new(), tag: String::new(), is_brotli: true, data };
    let plain = packed.decompressed().ok().map(|it| (it.is_brotli, it.data.into_owned()));
    assert_eq!(plain, Some((false, b"hello".to_vec())));
}
