//! Where the tests of a file live, going by what has changed together with it.

use itertools::Itertools;

use crate::change::{FileChange, Role, folder_of};
use crate::git;
use crate::lens::Context;
use crate::lens::habit::{self, Habit, Precedent};

const RECENT_COMMITS: usize = 200;

pub struct Homes(Vec<Precedent>);

impl Homes {
    pub fn learn(context: &Context) -> Result<Self, git::Error> {
        habit::precedents(context.change, RECENT_COMMITS).map(Self)
    }

    /// Whether the project tests code like this: that of its language, in its folder.
    pub fn is_tested_area(&self, file: &FileChange) -> bool {
        let is_alike = |path: &str| {
            folder_of(path) == folder_of(&file.path) && path.ends_with(file.extension())
        };
        let alike = self.0.iter().filter(|it| it.paths_of(Role::Source).any(is_alike));
        // Rust's tests stand in its source files, where a list of paths does not show them.
        file.extension() == "rs" || !Habit::of(alike, Role::Test).is_never()
    }

    /// The test file that has most often changed with this one, if that is more than chance.
    pub fn of(&self, context: &Context, file: &FileChange) -> Option<&str> {
        let with_it = self.0.iter().filter(|it| it.paths.contains(&file.path));
        let tested = Habit::of(with_it.clone(), Role::Test).kept;
        let times = with_it.flat_map(|it| it.paths_of(Role::Test)).counts();
        let (home, times) = times.into_iter().max_by_key(|&(path, times)| (times, path))?;
        let exists = context.code.paths().is_ok_and(|paths| paths.iter().any(|it| it == home));
        (times >= 2 && 2 * times > tested && exists).then_some(home)
    }
}
