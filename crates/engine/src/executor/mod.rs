//! Runs one task for one host: its items, their attempts, and the one result that they fold into.
//! It changes nothing in the play. The strategy does that, from the `TaskResult`.

mod async_job;
mod conditions;
mod growing_fact;
mod item;
mod journaled;
mod look_ahead;
mod loop_forks;
mod loop_items;
mod loop_results;
mod perform;
mod pipeline;
mod prediction;
mod retries;
mod single_result;
mod task_executor;

pub(crate) use item::is_quick;
pub(crate) use look_ahead::may_be_probed;
pub(crate) use task_executor::{Executor, TaskExecutor};
