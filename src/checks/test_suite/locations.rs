//! Where the tests of a file live, going by what has changed together with it.

use itertools::Itertools;

use crate::checks::Context;
use crate::checks::project_habits::{self, Habit, Precedent};
use crate::repo::change::{FileChange, Role, folder_of};
use crate::repo::git;

const RECENT_COMMITS: usize = 200;

pub struct TestLocations(Vec<Precedent>);

impl TestLocations {
    pub fn learn(context: &Context) -> Result<Self, git::Error> {
        project_habits::precedents(context.code, RECENT_COMMITS).map(Self)
    }

    /// Whether changes like this one hardly ever come without a test, going by the most alike of
    /// which there are enough. With too few of any kind, nothing speaks against asking for one.
    pub fn expects_a_test(&self, file: &FileChange) -> bool {
        let in_language = |path: &str| path.rsplit('.').next() == Some(file.extension());
        let in_folder = |path: &str| in_language(path) && folder_of(path) == folder_of(&file.path);
        let likenesses: [&dyn Fn(&str) -> bool; 3] = [&in_folder, &in_language, &|_| true];
        let mut habits = likenesses.into_iter().map(|is_alike| {
            let alike = self.0.iter().filter(|it| it.paths_of(Role::Source).any(is_alike));
            Habit::of(alike, Role::Test)
        });
        habits.find(|habit| habit.is_well_sampled()).is_none_or(Habit::is_strict)
    }

    /// The test file that has most often changed with this one, if that is more than chance.
    pub fn of(&self, context: &Context, file: &FileChange) -> Option<&str> {
        let with_it = self.0.iter().filter(|it| it.paths.contains(&file.path));
        let tested = Habit::of(with_it.clone(), Role::Test).kept;
        let times = with_it.flat_map(|it| it.paths_of(Role::Test)).counts();
        let (test_file, times) = times.into_iter().max_by_key(|&(path, times)| (times, path))?;
        let exists = context.code.paths().is_ok_and(|paths| paths.iter().any(|it| it == test_file));
        (times >= 2 && 2 * times > tested && exists).then_some(test_file)
    }
}
