//! `reeve:plugin/tasks`.

use std::time::Duration;

use reeve_gate::{Process, TaskNews, TaskState, Wait};
use wasmtime::component::Resource;

use crate::State;
use crate::bindings::reeve::plugin::tasks as wit;

type Answer<T> = wasmtime::Result<Result<T, wit::Error>>;

impl wit::Host for State {
    fn adopt(&mut self, child: Resource<Process>, terms: wit::Terms) -> Answer<u32> {
        let (process, timeout) = (self.processes.delete(child)?, terms.timeout_ms.map(Duration::from_millis));
        Ok(self.pass()?.adopt(process, timeout, terms.watch.as_deref()).map_err(Into::into))
    }

    fn list(&mut self) -> wasmtime::Result<Vec<wit::Task>> {
        Ok(self.pass()?.tasks().into_iter().map(task).collect())
    }

    async fn read(&mut self, id: u32, wait: wit::Wait) -> Answer<wit::News> {
        let span = |ms: u32| Duration::from_millis(ms.into());
        let news = self.pass()?.read_task(id, Wait { most: span(wait.most_ms), quiet: wait.quiet_ms.map(span) }).await;
        let convert = |TaskNews { task: state, output, matches, blocked, .. }| {
            let blocked = blocked.map(|(what, may_leave)| wit::Blocked { what, may_leave, extra: None });
            wit::News { task: task(state), output, matches, blocked, extra: None }
        };
        Ok(news.map(convert).map_err(Into::into))
    }

    fn watch(&mut self, id: u32, pattern: Option<String>) -> Answer<()> {
        Ok(self.pass()?.watch_task(id, pattern.as_deref()).map_err(Into::into))
    }

    async fn write(&mut self, id: u32, bytes: Vec<u8>, close: bool) -> Answer<()> {
        Ok(self.pass()?.write_to_task(id, bytes, close).await.map_err(Into::into))
    }

    fn stop(&mut self, id: u32) -> Answer<()> {
        Ok(self.pass()?.stop_task(id).map_err(Into::into))
    }
}

fn task(TaskState { id, command, exit, elapsed, .. }: TaskState) -> wit::Task {
    wit::Task { id, command, exit: exit.map(Into::into), elapsed_ms: elapsed.as_millis() as u64, extra: None }
}
