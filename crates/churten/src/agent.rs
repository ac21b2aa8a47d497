//! The agents that `build.rs` made.

use churten_transport::{AgentBuild, AgentImage};

pub const IMAGE: AgentImage = include!(concat!(env!("OUT_DIR"), "/agent.rs"));
