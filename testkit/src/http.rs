//! A small HTTP server on loopback, for stand-ins.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// By lower-case name. A repeated header's values are joined with commas.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// The path and the query, which may be empty.
    pub fn target(&self) -> (&str, &str) {
        self.path.split_once('?').unwrap_or((&self.path, ""))
    }

    fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map_while(Result::ok);
        let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut words = first.split(' ').map(str::to_owned);
        let (method, path) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
        let header = |line: String| {
            line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
        };
        let mut headers = BTreeMap::<String, String>::new();
        for (name, value) in lines.map_while(header) {
            headers.entry(name).and_modify(|all| *all += &format!(", {value}")).or_insert(value);
        }
        let length = headers.get("content-length").and_then(|length| length.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        if headers.get("transfer-encoding").is_some_and(|it| it == "chunked") {
            while read_chunk(&mut reader, &mut body)? > 0 {}
        }
        Ok(Self { method, path, headers, body })
    }
}

/// Git sends a large push in chunks.
fn read_chunk(reader: &mut impl BufRead, body: &mut Vec<u8>) -> io::Result<usize> {
    let mut line = String::new();
    reader.read_line(&mut line)?;
    let size = u64::from_str_radix(line.trim(), 16).map_err(io::Error::other)?;
    let read = reader.by_ref().take(size).read_to_end(body)?;
    reader.read_line(&mut line).map(|_| read)
}

#[derive(Clone, Debug)]
pub enum Response {
    Whole {
        status: u16,
        headers: Vec<(String, String)>,
        body: Vec<u8>,
    },
    /// Closes the connection without a word.
    Dropped,
    /// Says nothing until the client gives up.
    Silent,
    /// A 200 whose body never ends.
    Endless,
    /// A 200 whose body comes in pieces, with a pause before each. Then it is as `Silent`.
    Slow(Vec<Vec<u8>>, Duration),
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self::Whole { status, headers: Vec::new(), body: Vec::new() }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::Whole { status, headers: Vec::new(), body: body.to_string().into() }
            .header("content-type", "application/json")
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self::Whole { status, headers: Vec::new(), body: body.into() }
            .header("content-type", "text/plain")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            headers.push((name.to_owned(), value.to_owned()));
        }
        self
    }

    fn write(self, mut stream: &TcpStream) -> io::Result<()> {
        let head = |status| format!("HTTP/1.1 {status} Stand-in\r\nconnection: close\r\n");
        match self {
            Self::Whole { status, headers, body } => {
                let mut text = head(status);
                text.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
                text += &format!("content-length: {}\r\n\r\n", body.len());
                stream.write_all(&[text.into_bytes(), body].concat())
            }
            Self::Dropped => Ok(()),
            Self::Silent => io::copy(&mut stream, &mut io::sink()).map(drop),
            Self::Slow(pieces, pause) => {
                write!(stream, "{}\r\n", head(200))?;
                for piece in pieces {
                    thread::sleep(pause);
                    stream.write_all(&piece)?;
                }
                Self::Silent.write(stream)
            }
            Self::Endless => {
                write!(stream, "{}\r\n", head(200))?;
                io::copy(&mut io::repeat(b' '), &mut stream).map(drop)
            }
        }
    }
}

/// Serves each request on a thread of its own, until it is dropped.
pub struct Server {
    address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), stopped: Arc::default() };
        let (stopped, handler) = (server.stopped.clone(), Arc::new(handler));
        thread::spawn(move || {
            let streams = listener.incoming().flatten();
            for stream in streams.take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let handler = handler.clone();
                thread::spawn(move || handler(&Request::read(&stream)?).write(&stream));
            }
        });
        server
    }

    /// Such as `http://127.0.0.1:4000`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

/// An address on loopback that refuses connections.
pub fn closed_url() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}
