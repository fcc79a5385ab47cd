//! The key-value service.

use std::io;

use super::packet::{Request, Response, Status, number};
use super::scram::Exchange;
use super::{BUCKET, Bucket, Couchbase, Item, PASSWORD, Stream, USER, now};

const GET: u8 = 0x00;
const SET: u8 = 0x01;
const ADD: u8 = 0x02;
const REPLACE: u8 = 0x03;
const DELETE: u8 = 0x04;
const NOOP: u8 = 0x0a;
const HELLO: u8 = 0x1f;
const LIST_MECHANISMS: u8 = 0x20;
const AUTH: u8 = 0x21;
const AUTH_STEP: u8 = 0x22;
const SELECT_BUCKET: u8 = 0x89;
const GET_META: u8 = 0xa0;
const CLUSTER_MAP: u8 = 0xb5;
const COLLECTION_ID: u8 = 0xbb;
const LOOK_UP: u8 = 0xd0;
const ERROR_MAP: u8 = 0xfe;

const DURABILITY_FRAME: u8 = 1;
const PRESERVE_EXPIRY_FRAME: u8 = 5;
/// Attributes, errors, bucket selection, JSON, frames, durability, collections and kept expiry.
const FEATURES: [u64; 8] = [0x06, 0x07, 0x08, 0x0b, 0x10, 0x11, 0x12, 0x14];
const MAX_VALUE_BYTES: usize = 20 << 20;
/// An expiry up to this counts from now, and a larger one from 1970.
const THIRTY_DAYS: u32 = 30 * 24 * 3600;

pub fn serve(server: &Couchbase, stream: &mut dyn Stream) -> io::Result<()> {
    let (mut exchange, mut known, mut selected) = (Exchange::default(), false, false);
    loop {
        let request = Request::read(stream)?;
        let text = || str::from_utf8(&request.value).unwrap();
        let response = match request.opcode {
            HELLO => {
                let granted = request.value.chunks(2).filter(|it| FEATURES.contains(&number(it)));
                Response::with(granted.collect::<Vec<_>>().concat())
            }
            NOOP => Response::default(),
            ERROR_MAP => Response::with(r#"{"version": 2, "revision": 1, "errors": {}}"#),
            LIST_MECHANISMS => Response::with("SCRAM-SHA512 PLAIN"),
            AUTH if request.key == b"PLAIN" => {
                known = text().ends_with(&format!("\0{USER}\0{PASSWORD}"));
                if known { Status::Success } else { Status::AuthError }.into()
            }
            AUTH => Response {
                status: Status::AuthContinue,
                ..Response::with(exchange.challenge(text()))
            },
            AUTH_STEP => {
                let proof = exchange.verify(text());
                known = proof.is_some();
                proof.map_or(Status::AuthError.into(), Response::with)
            }
            _ if !known => Status::AccessError.into(),
            SELECT_BUCKET => {
                selected = request.key == BUCKET.as_bytes();
                if selected { Status::Success } else { Status::AccessError }.into()
            }
            CLUSTER_MAP => Response::with(server.cluster_map(selected).to_string()),
            COLLECTION_ID => match server.bucket().id(text()) {
                Some(id) => {
                    let extras = [&[0; 8][..], &(id as u32).to_be_bytes()].concat();
                    Response { extras, ..Response::default() }
                }
                None => Status::UnknownCollection.into(),
            },
            GET | GET_META | LOOK_UP => read(&server.bucket(), &request),
            SET | ADD | REPLACE | DELETE => write(&mut server.bucket(), &request),
            _ => Status::UnknownCommand.into(),
        };
        request.answer(stream, response)?;
    }
}

/// A key starts with its collection's id, in LEB128.
fn address(request: &Request) -> (usize, String) {
    let length = request.key.iter().position(|byte| *byte < 0x80).unwrap() + 1;
    let (id, key) = request.key.split_at(length);
    let id = id.iter().rev().fold(0, |id, byte| id << 7 | usize::from(byte & 0x7f));
    (id, String::from_utf8(key.to_vec()).unwrap())
}

fn read(bucket: &Bucket, request: &Request) -> Response {
    let (id, key) = address(request);
    let collection = &bucket.collections[id];
    let meta = |deleted: bool, item: &Item| {
        let words = [deleted.into(), item.flags, item.expiry].map(u32::to_be_bytes);
        // A sequence number and a data type follow.
        Response {
            cas: item.cas,
            extras: [&words.concat()[..], &[0; 9]].concat(),
            ..Response::default()
        }
    };
    match (request.opcode, collection.items.get(&key)) {
        (GET_META, None) if collection.tombstones.contains(&key) => meta(true, &Item::default()),
        (_, None) => Status::KeyNotFound.into(),
        (GET_META, Some(item)) => meta(false, item),
        (GET, Some(item)) => Response {
            cas: item.cas,
            extras: item.flags.to_be_bytes().into(),
            ..Response::with(&*item.value)
        },
        (_, Some(item)) => {
            Response { cas: item.cas, ..Response::with(look_up(item, &request.value)) }
        }
    }
}

/// Each lookup is an opcode, flags, the length of a path and that path.
fn look_up(item: &Item, mut lookups: &[u8]) -> Vec<u8> {
    let mut answers = Vec::new();
    while let Some((head, rest)) = lookups.split_at_checked(4) {
        let (path, later) = rest.split_at(number(&head[2..]) as usize);
        let found = match str::from_utf8(path).unwrap() {
            "$document.exptime" => item.expiry.to_string().into_bytes(),
            "$document.flags" => item.flags.to_string().into_bytes(),
            "" => item.value.clone(),
            other => panic!("the stand-in cannot look up {other}"),
        };
        answers.extend([&[0, 0][..], &(found.len() as u32).to_be_bytes(), &found].concat());
        lookups = later;
    }
    answers
}

fn write(bucket: &mut Bucket, request: &Request) -> Response {
    let (id, key) = address(request);
    let (cas, latest) = (bucket.next_cas(), bucket.latest_expiry(id));
    let collection = &mut bucket.collections[id];
    let old = collection.items.get(&key);
    let status = match (request.opcode, old) {
        _ if request.value.len() > MAX_VALUE_BYTES => Status::TooBig,
        _ if request.has_frame(DURABILITY_FRAME) && bucket.replicas > 0 => {
            Status::DurabilityImpossible
        }
        (ADD, Some(_)) => Status::KeyExists,
        (REPLACE | DELETE, None) => Status::KeyNotFound,
        (_, Some(old)) if ![0, old.cas].contains(&request.cas) => Status::KeyExists,
        (DELETE, _) => {
            collection.items.remove(&key);
            collection.tombstones.insert(key);
            Status::Success
        }
        _ => {
            let [flags, asked] = [0, 4].map(|at| number(&request.extras[at..at + 4]) as u32);
            let expiry = match old.filter(|_| request.has_frame(PRESERVE_EXPIRY_FRAME)) {
                Some(old) => old.expiry,
                None if (1..=THIRTY_DAYS).contains(&asked) => now() + asked,
                None => asked,
            };
            let expiry = latest.filter(|latest| expiry == 0 || expiry > *latest).unwrap_or(expiry);
            collection.items.insert(key, Item { value: request.value.clone(), flags, expiry, cas });
            Status::Success
        }
    };
    // No mutation token was agreed on, so there are no extras.
    Response { status, cas, ..Response::default() }
}
