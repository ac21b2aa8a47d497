//! Tests of the engine that need no host and no program: the direction of its imports, and its strategies.

mod direction;
mod scripted;
mod strategies;
