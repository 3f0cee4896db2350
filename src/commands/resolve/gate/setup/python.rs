//! A virtual environment in `.venv`, filled by uv if the project uses it, and else by pip.

use itertools::Itertools;
use serde_json::Value;

use crate::commands::resolve::gate::project::Project;
use crate::commands::resolve::gate::{Gate, VENV};
use crate::support::platform::{PYTHON, VENV_PROGRAMS};

/// What projects call the extras, groups and files that hold what their tests need. The first that
/// a project has is taken, since `dev` often brings in far more.
const FOR_TESTS: [&str; 6] = ["tests", "test", "testing", "dev", "development", "develop"];
/// The programs that a gate may run though the project does not declare them, and their packages.
const TOOLS: [(&str, &str); 4] =
    [("pytest", "pytest"), ("py.test", "pytest"), ("ruff", "ruff"), ("tox", "tox")];

pub fn discover(project: &Project, gates: &[Gate]) -> Vec<Gate> {
    let manifest = project.toml("pyproject.toml").unwrap_or_default();
    let is_run = |program: &str| {
        gates.iter().any(|gate| {
            gate.runs(program) || gate.is_target() && project.mentions(&[gate.origin], program)
        })
    };
    let tools = TOOLS.into_iter().filter(|(program, _)| is_run(program));
    let tools = tools.map(|(_, package)| package.to_owned()).dedup().collect_vec();
    let is_uvs = project.has(&["uv.lock"]) || manifest["tool"]["uv"].is_object();
    let (commands, origin) = match is_uvs && manifest.is_object() {
        true => (with_uv(project, &manifest, &tools), "pyproject.toml"),
        false => (with_pip(project, &manifest, tools), "Python dependencies"),
    };
    Gate::all(&commands, origin)
}

fn with_uv(project: &Project, manifest: &Value, tools: &[String]) -> Vec<String> {
    let options = [
        project.has(&["uv.lock"]).then(|| " --frozen".to_owned()),
        for_tests(&manifest["dependency-groups"]).map(|name| format!(" --group {name}")),
        extra(manifest).map(|name| format!(" --extra {name}")),
    ];
    // This leaves a version that the lockfile chose as it is.
    let tools = (!tools.is_empty()).then(|| format!("uv pip install {}", tools.join(" ")));
    [format!("uv sync{}", options.iter().flatten().join(""))].into_iter().chain(tools).collect()
}

fn with_pip(project: &Project, manifest: &Value, tools: Vec<String>) -> Vec<String> {
    let in_tests = FOR_TESTS.iter().flat_map(|name| {
        [
            format!("requirements/{name}.txt"),
            format!("requirements-{name}.txt"),
            format!("requirements_{name}.txt"),
            format!("{name}-requirements.txt"),
            format!("{name}/requirements.txt"),
        ]
    });
    let is_there = |path: &String| project.has(&[path]);
    let files = [Some("requirements.txt".to_owned()).filter(is_there), { in_tests }.find(is_there)];
    let files = files.into_iter().flatten().map(|path| format!("-r {path}"));

    let is_package = project.has(&["setup.py"]) || manifest["build-system"].is_object();
    let old_style_extra = || {
        let is_declared = |name: &&str| {
            project.mentions(&["setup.cfg"], &format!("\n{name} ="))
                || ['"', '\'']
                    .iter()
                    .any(|q| project.mentions(&["setup.py"], &format!("{name}{q}:")))
        };
        FOR_TESTS.into_iter().find(is_declared)
    };
    let own = match extra(manifest).or_else(old_style_extra) {
        Some(extra) if is_package => vec![format!("-e \".[{extra}]\"")],
        None if is_package => vec!["-e .".to_owned()],
        extra => {
            let optional = &manifest["project"]["optional-dependencies"][extra.unwrap_or_default()];
            quoted(&manifest["project"]["dependencies"]).chain(quoted(optional)).collect()
        }
    };
    let groups = &manifest["dependency-groups"];
    let group = &groups[for_tests(groups).unwrap_or_default()];
    let included =
        group.as_array().into_iter().flatten().filter_map(|it| it["include-group"].as_str());
    let grouped = included.map(|name| &groups[name]).chain([group]).flat_map(quoted);

    let wanted = own.into_iter().chain(files).chain(grouped).collect_vec();
    // A project that declares nothing runs with the Python that the user has.
    if wanted.is_empty() {
        return Vec::new();
    }
    let python = [VENV, VENV_PROGRAMS, "python"].join(std::path::MAIN_SEPARATOR_STR);
    let wanted = wanted.into_iter().chain(tools).join(" ");
    vec![format!("{PYTHON} -m venv {VENV}"), format!("{python} -m pip install {wanted}")]
}

fn extra(manifest: &Value) -> Option<&'static str> {
    for_tests(&manifest["project"]["optional-dependencies"])
}

fn for_tests(table: &Value) -> Option<&'static str> {
    FOR_TESTS.into_iter().find(|name| table.get(name).is_some())
}

/// The requirements of a list as a shell's words. One that a shell or pip could take for more is left out.
fn quoted(list: &Value) -> impl Iterator<Item = String> {
    let is_plain = |text: &String| {
        text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || " ._-[],<>=!~*;'()+@:/".contains(c))
    };
    let texts = list.as_array().into_iter().flatten().filter_map(Value::as_str);
    texts.map(|text| text.replace('"', "'")).filter(is_plain).map(|text| format!("\"{text}\""))
}
