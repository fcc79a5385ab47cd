//! A server as those who run it meet it: its limits, its fairness and its stopping.

mod limits;
mod stalls;
#[cfg(unix)]
mod stopping;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::support::{PATIENCE, Server};

fn connect(server: &Server) -> std::io::Result<TcpStream> {
    let stream = TcpStream::connect(server.url.trim_start_matches("http://"))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    Ok(stream)
}

/// Sends the head of a request within the bucket, and leaves the body to the test.
fn begin(server: &Server, route: &str, headers: &str) -> TcpStream {
    let ((method, path), mut stream) = (route.split_once(' ').unwrap(), connect(server).unwrap());
    let line = format!("{method} /api/buckets/default/{path} HTTP/1.1");
    stream.write_all(format!("{line}\r\nHost: localhost\r\n{headers}\r\n\r\n").as_bytes()).unwrap();
    stream
}

fn status(stream: &TcpStream) -> u16 {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}
