//! The native modules, one to a file. The list of them is in the protocol's catalogue, which the controller reads too.

use churten_protocol::{Reply, Request, with_native_modules};

use crate::files;
use crate::link::Line;
use crate::module::{Call, Outcome, Stop, decline};

type Module = fn(&Call<'_>) -> Outcome;

macro_rules! table {
    ($($module:ident: $($name:literal),+;)*) => {
        $(mod $module;)*
        const MODULES: &[(&str, Module)] = &[$((stringify!($module), $module::run)),*];
    };
}

with_native_modules!(table);

pub(crate) fn find(name: &str) -> Outcome<Module> {
    let found = MODULES.iter().find(|(module, _)| *module == name);
    found
        .map(|(_, run)| *run)
        .or_else(|| crate::python::find(name))
        .ok_or_else(|| decline(format!("The module '{name}'")))
}

pub(crate) fn run(request: &Request, line: &Line<'_>) -> Reply {
    let call = Call::new(request, line);
    let mut result = match find(&request.module).and_then(|run| run(&call)) {
        Ok(result) | Err(Stop::Failed(result)) => result,
        Err(stop) => return stop.into(),
    };
    if crate::python::find(&request.module).is_none() {
        files::describe(&mut result);
    }
    let warnings = call.take_warnings();
    if !warnings.is_empty() {
        result.insert("warnings", warnings);
    }
    let secrets = call.secrets.take();
    if !secrets.is_empty() {
        result.insert("_ansible_new_secrets", secrets);
    }
    Reply::Done(result)
}
