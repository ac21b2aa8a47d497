//! The entry of a filter in its family's table.

use crate::{Environment, Plugin};

pub type Filter = Plugin<dyn Environment>;
