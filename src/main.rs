fn main() -> std::process::ExitCode {
    clarigate::main()
}
