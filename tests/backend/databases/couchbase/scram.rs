//! The server's side of SCRAM-SHA512 (RFC 5802).

use std::num::NonZeroU32;

use aws_lc_rs::{digest, hmac, pbkdf2};
use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;

use super::{PASSWORD, USER};

const SALT: &[u8] = b"salt";

#[derive(Default)]
pub struct Exchange {
    /// The client's first message without its header, and the challenge.
    said: String,
}

fn sign(key: &[u8], text: &str) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA512, key), text.as_bytes()).as_ref().to_vec()
}

impl Exchange {
    pub fn challenge(&mut self, first: &str) -> String {
        let bare = first.splitn(3, ',').last().unwrap();
        let nonce = bare.rsplit_once(",r=").unwrap().1;
        let challenge = format!("r={nonce}-server,s={},i=1", BASE64.encode(SALT));
        self.said = format!("{bare},{challenge}");
        challenge
    }

    /// The server's own proof, if the client's is right.
    pub fn verify(&self, last: &str) -> Option<String> {
        let (rest, proof) = last.rsplit_once(",p=")?;
        let (all, mut salted) = (format!("{},{rest}", self.said), [0; 64]);
        pbkdf2::derive(
            pbkdf2::PBKDF2_HMAC_SHA512,
            NonZeroU32::MIN,
            SALT,
            PASSWORD.as_bytes(),
            &mut salted,
        );
        let key = sign(&salted, "Client Key");
        let signature = sign(digest::digest(&digest::SHA512, &key).as_ref(), &all);
        let expected: Vec<u8> = key.iter().zip(signature).map(|(a, b)| a ^ b).collect();
        (all.starts_with(&format!("n={USER},")) && BASE64.encode(expected) == proof)
            .then(|| format!("v={}", BASE64.encode(sign(&sign(&salted, "Server Key"), &all))))
    }
}
