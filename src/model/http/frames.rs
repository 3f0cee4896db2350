//! Splits a reply into its frames as they arrive, within limits on its size and its time.

use std::io::{self, BufRead, BufReader, Read, Take};
use std::time::{Duration, Instant};

use aws_smithy_eventstream::frame::read_message_from;
use rig_core::http_client::framing::SseFramer;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Kind, RequestError};
use crate::model::answer::{AnswerError, MAX_REPLY_BYTES, read_capped};

/// A stream wraps each token in some hundred bytes.
const MAX_STREAM_BYTES: u64 = 32 * MAX_REPLY_BYTES;

pub struct Frames<R> {
    /// Its limit is for one frame.
    body: Take<BufReader<Limited<R>>>,
    /// Known from the first byte, since not every server streams when it is asked to, or says so.
    framing: Option<Framing>,
}

enum Framing {
    ServerSentEvents(SseFramer),
    /// One whole reply, or a value on each line.
    Json,
    AwsEventStream,
}

struct Limited<R> {
    body: Take<R>,
    time_allowed: Duration,
    /// Time in a server's queue does not count.
    first_byte: Option<Instant>,
}

impl<R> Limited<R> {
    fn is_overdue(&self) -> bool {
        self.first_byte.is_some_and(|since| since.elapsed() > self.time_allowed)
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = if self.is_overdue() { 0 } else { self.body.read(buffer)? };
        self.first_byte.get_or_insert_with(Instant::now);
        Ok(length)
    }
}

impl<R: Read> Frames<R> {
    pub fn new(body: R, time_allowed: Duration) -> Self {
        let body = Limited { body: body.take(MAX_STREAM_BYTES), time_allowed, first_byte: None };
        Self { body: BufReader::new(body).take(0), framing: None }
    }

    pub fn next(&mut self) -> Result<Option<String>, RequestError> {
        self.body.set_limit(MAX_REPLY_BYTES);
        let frame = self.read_frame();
        let whole = self.body.get_ref().get_ref();
        if self.body.limit() == 0 || whole.body.limit() == 0 {
            Err(RequestError::new(Kind::Oversized, AnswerError::Oversized))
        } else if whole.is_overdue() {
            let time = humantime::format_duration(whole.time_allowed);
            Err(RequestError::new(Kind::Endless, format!("the reply did not end in {time}")))
        } else {
            frame
        }
    }

    fn read_frame(&mut self) -> Result<Option<String>, RequestError> {
        let body = &mut self.body;
        let framing = match &mut self.framing {
            Some(framing) => framing,
            None => self.framing.insert(match first_byte(body)? {
                None => return Ok(None),
                Some(b'{') => Framing::Json,
                // A frame starts with its length, which is under 16 MB.
                Some(0) => Framing::AwsEventStream,
                Some(b'd' | b'e' | b'i' | b'r' | b':') => {
                    Framing::ServerSentEvents(SseFramer::new())
                }
                Some(_) => {
                    let page = read_capped(body)?.unwrap_or_default();
                    return Err(RequestError::from_reply(200, &page, None));
                }
            }),
        };
        match framing {
            Framing::ServerSentEvents(framer) => server_sent_event(body, framer),
            Framing::Json => first_byte(body)?.map(|_| json_value(body)).transpose(),
            Framing::AwsEventStream => first_byte(body)?.map(|_| aws_event(body)).transpose(),
        }
    }
}

/// Passes over a byte order mark, and the white space that keeps a connection open.
fn first_byte(body: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        let buffer = body.fill_buf()?;
        let rest = buffer.strip_prefix("\u{feff}".as_bytes()).unwrap_or(buffer).trim_ascii_start();
        let (first, blanks) = (rest.first().copied(), buffer.len() - rest.len());
        body.consume(blanks);
        if first.is_some() || blanks == 0 {
            return Ok(first);
        }
    }
}

fn server_sent_event(
    body: &mut impl BufRead,
    framer: &mut SseFramer,
) -> Result<Option<String>, RequestError> {
    loop {
        let mut line = Vec::new();
        let has_ended = body.read_until(b'\n', &mut line)? == 0;
        // Gemini's errors are bare JSON amid the events.
        if line.starts_with(b"{") {
            return json_value(&mut line.chain(body)).map(Some);
        }
        // Older llama.cpp servers give theirs a field that is no part of the standard.
        if let Some(error) = line.strip_prefix(b"error:") {
            return Err(RequestError::in_stream(String::from_utf8_lossy(error).trim()));
        }
        // The last event may lack its blank line.
        let events = framer.push(if has_ended { b"\n\n" } else { &line });
        let data = events.map(|event| event.data).find(|data| !data.trim().is_empty());
        if data.is_some() || has_ended {
            return Ok(data);
        }
    }
}

fn json_value(body: &mut impl Read) -> Result<String, RequestError> {
    match Value::deserialize(&mut serde_json::Deserializer::from_reader(body)) {
        Ok(value) => Ok(value.to_string()),
        Err(error) if error.is_io() => Err(io::Error::from(error).into()),
        Err(error) => Err(unreadable(error)),
    }
}

/// As an object whose one field has the event's name.
fn aws_event(body: &mut impl Read) -> Result<String, RequestError> {
    let mut length = [0; 4];
    body.read_exact(&mut length)?;
    let mut frame = length.to_vec();
    body.take(u32::from_be_bytes(length).saturating_sub(4).into()).read_to_end(&mut frame)?;
    let message = read_message_from(&*frame).map_err(unreadable)?;
    let is_name = |name: &str| matches!(name, ":event-type" | ":exception-type");
    let name = message.headers().iter().find(|header| is_name(header.name().as_str()));
    let name = name.and_then(|header| header.value().as_string().ok()).map_or("", |it| it.as_str());
    let event: Value = serde_json::from_slice(message.payload()).unwrap_or_default();
    Ok(json!({ name: event }).to_string())
}

fn unreadable(error: impl std::fmt::Display) -> RequestError {
    RequestError::new(Kind::Busy(None), format!("the reply cannot be read: {error}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn frames(body: impl Read, time_allowed: Duration) -> Result<Vec<String>, Kind> {
        let mut frames = Frames::new(body, time_allowed);
        std::iter::from_fn(|| frames.next().map_err(|it| it.kind).transpose()).collect()
    }

    #[test]
    fn a_reply_that_never_ends_is_given_up_on() {
        for start in ["", "data: ", "{\"a\": \"", "\0\x7f"] {
            let body = || start.as_bytes().chain(io::repeat(b' '));
            assert_eq!(frames(body(), Duration::MAX), Err(Kind::Oversized), "{start}");
            assert_eq!(frames(body(), Duration::ZERO), Err(Kind::Endless), "{start}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn frames_are_the_same_wherever_the_bytes_are_split(is_json: bool, text in ".*", at: prop::sample::Index) {
            let frame = json!({ "text": text }).to_string();
            let body = if is_json { format!("{frame}\n") } else { format!("data: {frame}\r\n\r\n") }.repeat(2);
            let (start, end) = body.as_bytes().split_at(at.index(body.len()));
            prop_assert_eq!(frames(start.chain(end), Duration::MAX), Ok(vec![frame; 2]));
        }
    }
}
