//! Takes a batch of hosts through a plan, calls the executor for each task, and applies the results to the play.
//! What is left to do is a stack of frames, each with its own hosts. Under `linear` the batch shares one stack; under
//! `free` and `host_pinned` each host has its own.

mod attempts;
mod batch;
mod block_items;
mod confirmation;
mod dispatch;
mod failed_task;
mod fatal;
mod flush;
mod frame;
mod free;
mod handlers;
mod include_groups;
mod include_loading;
mod includes;
mod kind;
mod linear;
mod lost_handlers;
mod merge_blockers;
mod merging;
mod meta;
mod positions;
mod repetition;
mod results;
mod run_batch;
mod step;
mod task_details;
mod task_round;
mod upcoming;

pub(crate) use batch::{BatchEnd, BatchRules};
pub(crate) use kind::Strategy;
pub(crate) use merge_blockers::find_merge_blocker;
pub(crate) use run_batch::run_batch;
pub(crate) use task_details::describe_unreached;
