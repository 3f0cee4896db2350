//! Lets the person at the terminal write a text in their own editor.

use std::{fs, io};

use super::Environment;
use super::terminal::Terminal;

/// What they saved, trimmed.
pub fn edit(_: Terminal, text: &str, environment: &Environment) -> io::Result<String> {
    let named = environment.variable("VISUAL").or(environment.variable("EDITOR"));
    let named = named.ok_or_else(|| io::Error::other("neither VISUAL nor EDITOR is set"))?;
    // A path with a space or a backslash in it is no command line.
    let is_path = std::path::Path::new(named).is_file();
    let words = if is_path { Some(vec![named.to_owned()]) } else { shlex::split(named) };
    let Some((program, arguments)) = words.as_deref().and_then(<[_]>::split_first) else {
        return Err(io::Error::other(format!("`{named}` is no command")));
    };
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("comment.md");
    fs::write(&file, text)?;
    let status = std::process::Command::new(program).args(arguments).arg(&file).status()?;
    if !status.success() {
        return Err(io::Error::other(format!("it ended with {status}")));
    }
    Ok(encoding_rs::UTF_8.decode(&fs::read(file)?).0.replace("\r\n", "\n").trim().to_owned())
}
