use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anstream::adapter::strip_bytes;
use rustix_openpty::rustix::termios::Winsize;

const PATIENCE: Duration = Duration::from_secs(120);

/// A program whose stdin, stdout and stderr are a terminal. What is typed is echoed, as on any other.
pub struct Pty {
    child: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    screen: Vec<u8>,
    /// How much of the screen's text has been handed out.
    seen: usize,
}

impl Pty {
    pub fn spawn(command: Command) -> Self {
        Self::with_columns(100, command)
    }

    pub fn with_columns(columns: u16, mut command: Command) -> Self {
        let size = Winsize { ws_row: 50, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        let ends = rustix_openpty::openpty(None, Some(&size)).unwrap();
        let end = || ends.user.try_clone().unwrap();
        let child = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();

        let keyboard = File::from(ends.controller);
        let mut display = keyboard.try_clone().unwrap();
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut buffer)
                && sender.send(buffer[..length].to_vec()).is_ok()
            {}
        });
        Self { child, keyboard, output, screen: Vec::new(), seen: 0 }
    }

    /// Waits for `text`, and returns what was printed since the last call, up to and with it.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let unseen = self.unseen();
            if let Some(at) = unseen.find(text) {
                self.seen += at + text.len();
                return unseen[..at + text.len()].to_owned();
            }
            assert!(self.receive(deadline), "it ended without {text:?}, after:\n{unseen}");
        }
    }

    /// Types a line, and Enter.
    pub fn send(&mut self, line: &str) {
        writeln!(self.keyboard, "{line}").unwrap();
    }

    /// Waits for the end, and returns the exit code with the rest of the output.
    #[track_caller]
    pub fn finish(mut self) -> (i32, String) {
        let deadline = Instant::now() + PATIENCE;
        while self.receive(deadline) {}
        (self.child.wait().unwrap().code().expect("a signal ended it"), self.unseen())
    }

    /// Waits for the end, and returns all that was printed, escapes included.
    #[track_caller]
    pub fn raw(&mut self) -> String {
        let deadline = Instant::now() + PATIENCE;
        while self.receive(deadline) {}
        String::from_utf8_lossy(&self.screen).into_owned()
    }

    /// Takes in more output. False once there is no more to come.
    #[track_caller]
    fn receive(&mut self, deadline: Instant) -> bool {
        match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(bytes) => self.screen.extend(bytes),
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => panic!("it is stuck after:\n{}", self.unseen()),
        }
        true
    }

    /// Without escapes and carriage returns.
    fn unseen(&self) -> String {
        let plain = strip_bytes(&self.screen).into_vec();
        String::from_utf8_lossy(&plain).replace('\r', "").split_off(self.seen)
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
