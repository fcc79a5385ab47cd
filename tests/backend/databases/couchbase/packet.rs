//! The packets of the key-value protocol.

use std::io;

use super::Stream;

const REQUEST_WITH_FRAMES: u8 = 0x08;
const RESPONSE: u8 = 0x81;

#[derive(Clone, Copy, Default)]
pub enum Status {
    #[default]
    Success = 0x00,
    KeyNotFound = 0x01,
    KeyExists = 0x02,
    TooBig = 0x03,
    AuthError = 0x20,
    AuthContinue = 0x21,
    AccessError = 0x24,
    UnknownCommand = 0x81,
    UnknownCollection = 0x88,
    DurabilityImpossible = 0xa1,
}

pub struct Request {
    pub opcode: u8,
    opaque: [u8; 4],
    pub cas: u64,
    frames: Vec<u8>,
    pub extras: Vec<u8>,
    pub key: Vec<u8>,
    pub value: Vec<u8>,
}

#[derive(Default)]
pub struct Response {
    pub status: Status,
    pub cas: u64,
    pub extras: Vec<u8>,
    pub value: Vec<u8>,
}

/// A big-endian number.
pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

impl Request {
    pub fn read(stream: &mut dyn Stream) -> io::Result<Self> {
        let mut take = |length: u64| {
            let mut bytes = vec![0; length as usize];
            stream.read_exact(&mut bytes).map(|()| bytes)
        };
        let header = take(24)?;
        let (frames, key) = match header[0] {
            REQUEST_WITH_FRAMES => (header[2].into(), header[3].into()),
            _ => (0, number(&header[2..4])),
        };
        let extras = header[4].into();
        Ok(Self {
            opcode: header[1],
            opaque: header[12..16].try_into().unwrap(),
            cas: number(&header[16..]),
            frames: take(frames)?,
            extras: take(extras)?,
            key: take(key)?,
            value: take(number(&header[8..12]) - frames - extras - key)?,
        })
    }

    /// A frame starts with a byte that has its id and its length.
    pub fn has_frame(&self, id: u8) -> bool {
        let next = |at: &usize| Some(at + 1 + usize::from(self.frames.get(*at)? & 15));
        let mut starts = std::iter::successors(Some(0), next).filter_map(|at| self.frames.get(at));
        starts.any(|start| start >> 4 == id)
    }

    pub fn answer(&self, stream: &mut dyn Stream, response: Response) -> io::Result<()> {
        let Response { status, cas, extras, value } = response;
        let packet = [
            &[RESPONSE, self.opcode, 0, 0, extras.len() as u8, 0][..],
            &(status as u16).to_be_bytes(),
            &((extras.len() + value.len()) as u32).to_be_bytes(),
            &self.opaque,
            &cas.to_be_bytes(),
            &extras,
            &value,
        ];
        stream.write_all(&packet.concat()).and_then(|()| stream.flush())
    }
}

impl From<Status> for Response {
    fn from(status: Status) -> Self {
        Self { status, ..Self::default() }
    }
}

impl Response {
    pub fn with(value: impl Into<Vec<u8>>) -> Self {
        Self { value: value.into(), ..Self::default() }
    }
}
