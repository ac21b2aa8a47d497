//! The agents that `build.rs` made.

use churten_transport::AgentImage;

pub const IMAGE: AgentImage = include!(concat!(env!("OUT_DIR"), "/agent.rs"));
