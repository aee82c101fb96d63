use super::{ANSWER, Answers, Demo, assert_holds, options, told};
use crate::domain::Problem;
use crate::sources::model::{ModelOptions, Models};

fn models(demo: &Demo, flags: &str, lines: &[&str]) -> Models {
    let options = ModelOptions {
        command: lines.iter().map(|&line| line.to_owned()).collect(),
        ..options(flags)
    };
    demo.models("", &options)
}

/// Runs `script` in the crate's folder, for so many variants.
fn run(demo: &Demo, flags: &str, script: &str, variants: usize) -> Result<Answers, Problem> {
    let line = format!(
        "cd '{}' || exit; answer='{ANSWER}'; {script}",
        demo.workspace.root
    );
    demo.ask(&mut models(demo, flags, &[&line]), &demo.requests(variants))
}

#[test]
fn a_command_reads_the_prompt_and_prints_the_reply() {
    let demo = Demo::new();
    let answers = run(
        &demo,
        "",
        r#"cat > prompt; echo noise >&2; echo "$answer""#,
        1,
    );
    assert_eq!(answers.unwrap(), [Some(Ok(ANSWER.to_owned()))]);
    let prompt = fs_err::read_to_string(demo.workspace.root.join("prompt")).unwrap();
    assert_eq!(prompt, demo.prompt("", &demo.requests(1)[0]));
}

#[test]
fn commands_run_side_by_side() {
    let meet = r#"touch here.$$; until [ $(ls here.* | wc -l) -eq 2 ]; do sleep 0.02; done; echo "$answer""#;
    let answers = run(&Demo::new(), "--request-timeout 30", meet, 2).unwrap();
    assert!(answers.iter().all(Option::is_some));
}

#[test]
fn a_failure_is_reported_and_not_stored() {
    let demo = Demo::new();
    let script = r#"echo "$answer"; [ -e ready ] || { echo not yet, openai-secret >&2; exit 3; }"#;
    assert_holds(
        &told(run(&demo, "", script, 1).unwrap_err()),
        &["status: 3", "not yet, [key]"],
    );
    fs_err::write(demo.workspace.root.join("ready"), "").unwrap();
    assert_eq!(
        run(&demo, "", script, 1).unwrap(),
        [Some(Ok(ANSWER.to_owned()))]
    );
}

#[test]
fn a_missing_program_stops_at_once() {
    let demo = Demo::new();
    let problem = run(&demo, "--concurrency 1", "printf x >> runs; ./missing", 3).unwrap_err();
    assert_holds(&told(problem), &["cannot run `--command`", "missing"]);
    assert_eq!(
        fs_err::read_to_string(demo.workspace.root.join("runs")).unwrap(),
        "x"
    );
}

#[test]
fn endless_output_is_stopped() {
    assert_holds(
        &told(run(&Demo::new(), "", "yes", 1).unwrap_err()),
        &["printed too much"],
    );
}

#[test]
fn a_timeout_kills_the_commands_children_too() {
    let demo = Demo::new();
    let pipe = demo.workspace.root.join("pipe");
    let made = std::process::Command::new("mkfifo").arg(&pipe).status();
    assert!(made.unwrap().success());
    let listener = std::thread::spawn(move || fs_err::read_to_string(pipe).unwrap());
    let script = "(sleep 30; echo survived) > pipe & wait";
    assert_holds(
        &told(run(&demo, "--request-timeout 2", script, 1).unwrap_err()),
        &["timed out"],
    );
    assert_eq!(listener.join().unwrap(), "");
}

#[test]
fn a_commands_name_holds_no_path_or_secret() {
    let lines = [
        "/home/me/bin/agent --key abc",
        "TOKEN=abc ./agent",
        "TOKEN='a bc' tool",
        "sh -c x",
    ];
    let models = models(&Demo::new(), "", &lines);
    let names = [0, 1, 2, 3].map(|model| models.pool.name(model));
    assert_eq!(
        names,
        ["command:agent", "command:agent#2", "command", "command:sh"]
    );
}
