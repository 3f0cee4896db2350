//! Paths inside a repository, which always use `/`.

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// The file's name in lower case, without what a backup or a rotation adds, such as `.old` or `.1`.
pub fn original_name(path: &str) -> String {
    let is_added = |suffix: &str| {
        ["old", "orig", "bak", "backup", "copy", "save", "tmp"].contains(&suffix)
            || suffix.chars().all(|c| c.is_ascii_digit() || c == '-')
    };
    let mut name = file_name(path).trim_end_matches('~').to_lowercase();
    while let Some((rest, _)) =
        name.rsplit_once('.').filter(|(rest, it)| !rest.is_empty() && is_added(it))
    {
        name.truncate(rest.len());
    }
    name
}

/// All before the last slash, which is nothing for a file at the root.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The path that `name` stands for in `folder`. `None` if it leaves the repository.
pub fn joined(folder: &str, name: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// A file's name, up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or(path)
}
