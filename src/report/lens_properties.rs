//! What commands and reports need to know about a lens, so that none of them tests its id.

#[derive(Clone, Copy, Debug)]
pub struct LensProperties {
    /// The logic counts as read only once a model has run this lens.
    pub finds_bugs: bool,
    /// It applies the rule files, and the team's ast-grep rules.
    pub applies_project_rules: bool,
    /// The model's category for the change counts only if this lens ran.
    pub judges_scope: bool,
    /// The model's word that a large change is mechanical counts only if this lens ran.
    pub judges_size: bool,
    /// Weighing the replies in review threads counts as its work.
    pub reads_threads: bool,
    /// It waits long for git, so it is started first.
    pub is_slow_to_prepare: bool,
    /// Where `review` lists its findings a second time.
    pub section: Option<LensSection>,
}

/// A section of `review`'s report that belongs to one lens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LensSection {
    TacticalDesign,
    StrategicDesign,
    ProjectRules,
    History,
}

impl LensProperties {
    pub const NONE: Self = Self {
        finds_bugs: false,
        applies_project_rules: false,
        judges_scope: false,
        judges_size: false,
        reads_threads: false,
        is_slow_to_prepare: false,
        section: None,
    };
}
