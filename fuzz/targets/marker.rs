//! A marker survives being posted, and no foreign text can forge or break one.
#![no_main]

use peerage::report::marker::{Fixed, Marker, PanelMarker, Section, basis_in};
use peerage::report::render::inert;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_eq!(Marker::read(&Marker::strip(text)), None);
    basis_in(text);
    let (rest, _) = Section::take(text);
    assert!(rest.len() <= text.len());

    let harmless = inert::blocks(text);
    assert_eq!(Marker::read(&harmless), None);
    assert!(Section::find(&harmless).is_none());
    let body = format!("{text}\n\n{}", Section::enclose("key", &harmless));
    assert_eq!(Section::take(&body), (format!("{text}\n\n"), Some("key".to_owned())));

    let fixed = vec![Fixed { id: "id".to_owned(), path: None, title: text.into() }];
    let quoting = Marker::Panel(PanelMarker { fixed, ..PanelMarker::default() });
    let pasted = Marker::read(text).filter(|marker| *marker != Marker::Newer);
    for marker in pasted.into_iter().chain([quoting]) {
        let posted = marker.sign(&harmless);
        let found = Marker::read(&posted.replace('\n', "\r\n")).expect("the marker is lost");
        assert!(found == marker || posted.has_mask());
        assert_eq!(basis_in(&posted), None);
    }
});
