//! `reeve:plugin/process`.

use std::time::Duration;

use reeve_gate::{self as gate, Process, ProcessEvent};
use wasmtime::component::Resource;

use crate::bindings::reeve::plugin::process as wit;
use crate::{State, limits};

impl wit::Host for State {
    async fn spawn(&mut self, request: wit::Request) -> wasmtime::Result<Result<Resource<Process>, wit::Error>> {
        let request = gate::ProcessRequest {
            command: match request.command {
                wit::Command::Argv(argv) => gate::Command::Argv(argv),
                wit::Command::Script(script) => gate::Command::Script(script),
            },
            workdir: request.workdir,
            timeout: request.timeout_ms.map(Duration::from_millis),
            pipes: gate::Pipes { stdin: request.stdin, merge_output: request.merge_output, tty: request.tty },
            unsandboxed: request.unsandboxed,
            may_linger: request.linger,
        };
        let too_many = |_| wasmtime::format_err!("it went over its limit of {} commands at once", limits::PROCESSES);
        let spawned = self.pass()?.spawn(request).await;
        Ok(match spawned {
            Ok(process) => Ok(self.processes.push(process).map_err(too_many)?),
            Err(error) => Err(error.into()),
        })
    }
}

impl wit::HostChild for State {
    fn write(&mut self, child: Resource<Process>, bytes: Vec<u8>) -> wasmtime::Result<Result<(), wit::Error>> {
        Ok(self.processes.get_mut(&child)?.write(&bytes).map_err(Into::into))
    }

    fn close_stdin(&mut self, child: Resource<Process>) -> wasmtime::Result<()> {
        self.processes.get_mut(&child)?.close_stdin();
        Ok(())
    }

    async fn next(&mut self, child: Resource<Process>, wait_ms: Option<u32>) -> wasmtime::Result<wit::Event> {
        let waiting = self.clock.wall.waiting.start();
        let next = self.processes.get_mut(&child)?.next();
        let event = match wait_ms {
            Some(wait) => tokio::time::timeout(Duration::from_millis(wait.into()), next).await.ok(),
            None => Some(next.await),
        };
        drop(waiting);
        // A plugin that keeps up with a command is not stuck, and the command has a timeout of its own.
        if matches!(event, Some(ProcessEvent::Stdout(_) | ProcessEvent::Stderr(_))) {
            self.clock.restart();
        }
        Ok(match event {
            None => wit::Event::Pending,
            Some(ProcessEvent::Stdout(bytes)) => wit::Event::Stdout(bytes),
            Some(ProcessEvent::Stderr(bytes)) => wit::Event::Stderr(bytes),
            Some(ProcessEvent::Blocked(what, may_leave)) => {
                wit::Event::Blocked(wit::Blocked { what, may_leave, extra: None })
            }
            Some(ProcessEvent::Lingering) => wit::Event::Lingering,
            Some(ProcessEvent::Exited(exit)) => wit::Event::Exited(exit.into()),
        })
    }

    fn elapsed_ms(&mut self, child: Resource<Process>) -> wasmtime::Result<u64> {
        Ok(self.processes.get(&child)?.elapsed().as_millis() as u64)
    }

    fn kill(&mut self, child: Resource<Process>) -> wasmtime::Result<()> {
        self.processes.get_mut(&child)?.kill();
        Ok(())
    }

    fn drop(&mut self, child: Resource<Process>) -> wasmtime::Result<()> {
        self.processes.delete(child)?;
        Ok(())
    }
}

impl From<gate::Exit> for wit::Exit {
    fn from(exit: gate::Exit) -> Self {
        match exit {
            gate::Exit::Code(code) => Self::Code(code),
            gate::Exit::TimedOut => Self::TimedOut,
            gate::Exit::Killed => Self::Killed,
            gate::Exit::Interrupted => Self::Interrupted,
        }
    }
}

impl From<gate::Error> for wit::Error {
    fn from(gate::Error { kind, message }: gate::Error) -> Self {
        let kind = match kind {
            gate::ErrorKind::Denied => wit::ErrorKind::Denied,
            gate::ErrorKind::Io => wit::ErrorKind::Other(super::IO_ERROR.into()),
            _ => wit::ErrorKind::Invalid,
        };
        Self { kind, message }
    }
}
