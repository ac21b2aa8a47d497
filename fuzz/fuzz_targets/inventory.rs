//! The first line is a host pattern and the rest an INI inventory. A pattern selects only hosts that exist.
#![no_main]

use std::io::Write;
use std::sync::{Arc, LazyLock};

use churten_config::Config;
use churten_inventory::{Context, Inventory, parse_address};
use churten_value::Notice;
use churten_vault::Loader;

static CONFIG: LazyLock<Arc<Config>> = LazyLock::new(Arc::default);

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (pattern, source) = text.split_once('\n').unwrap_or((text, ""));
    let _ = parse_address(pattern);
    let mut file = tempfile::Builder::new().suffix(".ini").tempfile().expect("a temporary file");
    file.write_all(source.as_bytes()).expect("room for the inventory");
    let context = Context::new(CONFIG.clone(), Arc::new(Loader::default()), Arc::new(|_: Notice| {}));
    let Ok(inventory) = Inventory::load(&[file.path().display().to_string()], context) else { return };
    for host in inventory.select(pattern).unwrap_or_default() {
        assert!(inventory.host_name(&host).is_some(), "{host}");
    }
});
