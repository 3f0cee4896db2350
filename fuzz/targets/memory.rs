//! A memory folder reads the same however it was saved, and a new rule disturbs no other.
#![no_main]

use std::fs;

use peerage::checks::memory::{Entry, Folder, Lesson};

// The index, the entry that it may link to as `a.md`, and a new rule, parted by NUL bytes.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let [index, entry, rule] = text.split('\0').collect::<Vec<_>>()[..] else { return };
    let scratch = tempfile::tempdir().unwrap();
    let folder = Folder::own(scratch.path());
    let entries_when_saved = |saved: fn(&str) -> String| {
        fs::write(scratch.path().join("MEMORY.md"), saved(index)).unwrap();
        fs::write(scratch.path().join("a.md"), saved(entry)).unwrap();
        folder.read().entries
    };
    let on_windows = entries_when_saved(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let before = entries_when_saved(str::to_owned);
    // A text that has these already would get them twice.
    assert!(before == on_windows || text.contains(['\r', '\u{feff}']));

    let Some(lesson) = Lesson::stated(rule, None) else { return };
    if folder.save(&lesson).is_err() {
        return;
    }
    let is_new = |entry: &Entry| entry.file == format!("feedback_{}.md", lesson.name);
    let (new, others): (Vec<_>, Vec<_>) = folder.read().entries.into_iter().partition(is_new);
    assert_eq!((new.len(), &others), (1, &before));
    if folder.forget(&new[0]).is_ok() {
        assert_eq!(folder.read().entries, before);
    }
});
