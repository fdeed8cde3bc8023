use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

/// A scratch folder in which the command runs.
pub struct Sandbox {
    program: PathBuf,
    dir: TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new(program: &str) -> Self {
        Self { program: program.into(), dir: TempDir::new().expect("a scratch folder") }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        path.parent()
            .map(fs::create_dir_all)
            .transpose()
            .and_then(|_| fs::write(&path, contents))
            .expect(name);
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect(name)
    }

    /// The command with these space-separated arguments, not yet started.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments.split_whitespace()).current_dir(self.dir.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    /// Runs a command after `caps`, a line of shell such as `ulimit -t 10`.
    pub fn run_capped(&self, caps: &str, arguments: &str) -> Output {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{caps} && exec \"$0\" {arguments}")]).arg(&self.program);
        Output::of(shell.current_dir(self.dir.path()))
    }

    /// Runs a command that must exit with `code`.
    #[track_caller]
    pub fn expect(&self, code: i32, arguments: &str) -> Output {
        let output = self.run(arguments);
        assert_eq!(output.code, code, "faultgap {arguments}\n{}\n{}", output.stdout, output.stderr);
        output
    }

    /// Runs a command that must be refused as bad input, for a `reason` that its message gives.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, reason: &str) {
        let stderr = self.expect(2, arguments).stderr;
        assert!(stderr.contains(reason), "faultgap {arguments}\n{stderr}");
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the command starts");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}
