//! The agent's executable. The controller embeds a static build of it.

fn main() -> std::process::ExitCode {
    churten_agent::main()
}
