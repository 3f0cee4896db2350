//! A patch is refused, or gives a change whose every edit is the patch's, however it was saved.
#![no_main]

use peerage::repo::change::{Change, Side};

fn outline(patch: &[u8]) -> Option<Vec<String>> {
    let change = Change::from_patch(None, "a fuzzer", patch).ok()?;
    let text = String::from_utf8_lossy(patch);
    let is_utf16 = patch.starts_with(b"\xff\xfe") || patch.starts_with(b"\xfe\xff");
    assert!(change.files.is_sorted_by(|one, next| one.path < next.path));
    let files = change.files.iter().map(|file| {
        let Some(diff) = file.diff() else { return format!("{file:?}") };
        assert!(
            diff.edits.is_sorted_by(|a, b| a.old.end <= b.old.start && a.new.end <= b.new.start)
        );
        let lines: Vec<_> = diff.added().chain(diff.removed()).collect();
        assert_eq!(lines.len(), diff.size(), "an edit names a line that is not there");
        assert!(is_utf16 || lines.iter().all(|(_, line)| text.contains(line)));
        assert!(diff.added().all(|(at, _)| diff.text(Side::New).redacted_line(at).is_some()));
        format!("{:?} {:?} {lines:?} {:?}", file.path, file.status, diff.hunks(3))
    });
    Some(files.collect())
}

libfuzzer_sys::fuzz_target!(|patch: &[u8]| {
    let clean = outline(patch);
    if let Some(text) = str::from_utf8(patch).ok().filter(|it| !it.contains(['\r', '\u{feff}'])) {
        assert_eq!(outline(format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes()), clean);
    }
});
