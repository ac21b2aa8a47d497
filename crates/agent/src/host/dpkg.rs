//! dpkg's database, read from its files, and Debian's order of versions.

use std::cmp::Ordering;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::files::lookup;
use crate::module_utils::{Context, ModuleResult, decline};
use crate::mutex::lock;

const STATUS: &str = "/var/lib/dpkg/status";

/// The paragraphs of a control file. Every run with `apt` reads a megabyte of them, and `str::split` is slow for that.
pub(crate) fn paragraphs(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memmem::find_iter(text.as_bytes(), b"\n\n").chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 2)..end])
        .filter(|paragraph| !paragraph.trim().is_empty())
}

/// The first line of a field, which is all of it for those that dpkg writes itself. Its name may be in any case.
pub(crate) fn field<'a>(paragraph: &'a str, name: &str) -> &'a str {
    let [value] = fields(paragraph, [name]);
    value
}

/// Reads only as far as the last of them.
fn fields<'a, const COUNT: usize>(paragraph: &'a str, names: [&str; COUNT]) -> [&'a str; COUNT] {
    let mut values = [None; COUNT];
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', paragraph.as_bytes()).chain([paragraph.len()]) {
        let line = &paragraph[std::mem::replace(&mut start, end + 1)..end];
        let is_named = |name: &&str| {
            line.as_bytes().get(name.len()) == Some(&b':') && line[..name.len()].eq_ignore_ascii_case(name)
        };
        let Some(index) = names.iter().position(is_named) else { continue };
        values[index].get_or_insert(line[names[index].len() + 1..].trim());
        if values.iter().all(Option::is_some) {
            break;
        }
    }
    values.map(Option::unwrap_or_default)
}

pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) architecture: String,
    pub(crate) version: String,
    /// Such as `install` or `hold`.
    pub(crate) selection: String,
    /// Such as `installed`, `half-configured` or `config-files`.
    pub(crate) state: String,
    pub(crate) paragraph: String,
}

impl Package {
    pub(crate) fn parse(paragraph: &str) -> Self {
        let [name, status, architecture, version] = fields(paragraph, ["Package", "Status", "Architecture", "Version"]);
        Self {
            name: name.into(),
            architecture: architecture.into(),
            version: version.into(),
            selection: status.split(' ').next().unwrap_or_default().into(),
            state: status.rsplit(' ').next().unwrap_or_default().into(),
            paragraph: paragraph.into(),
        }
    }

    pub(crate) fn is_installed(&self) -> bool {
        self.state == "installed"
    }

    /// Its programs are on the disk, even if it is not set up.
    pub(crate) fn is_unpacked(&self) -> bool {
        !matches!(self.state.as_str(), "not-installed" | "config-files")
    }

    pub(crate) fn has_files(&self) -> ModuleResult<bool> {
        let has_list = |name: &str| lookup::exists(Path::new(&format!("/var/lib/dpkg/info/{name}.list")));
        Ok(has_list(&self.name)? || has_list(&format!("{}:{}", self.name, self.architecture))?)
    }

    /// Each entry of a field such as `Depends`, as its alternatives.
    pub(crate) fn relations(&self, name: &str) -> impl Iterator<Item = Vec<Relation<'_>>> {
        let entries = field(&self.paragraph, name).split(',').filter(|entry| !entry.trim().is_empty());
        entries.map(|entry| entry.split('|').map(Relation::parse).collect())
    }
}

/// A name and, maybe, a bound on its version: `libc6 (>= 2.34)`.
#[derive(Clone, Copy)]
pub(crate) struct Relation<'a> {
    pub(crate) name: &'a str,
    /// It was written with `:any`.
    pub(crate) takes_any_architecture: bool,
    pub(crate) operator: &'a str,
    pub(crate) version: &'a str,
}

impl<'a> Relation<'a> {
    fn parse(text: &'a str) -> Self {
        let (name, bound) = text.split_once('(').unwrap_or((text, ""));
        let bound = bound.trim().trim_end_matches(')');
        let version = bound.trim_start_matches(['<', '=', '>']);
        Self {
            name: name.trim().trim_end_matches(":any"),
            takes_any_architecture: name.trim().ends_with(":any"),
            operator: &bound[..bound.len() - version.len()],
            version: version.trim(),
        }
    }

    pub(crate) fn allows(&self, version: &str) -> bool {
        let order = compare(version, self.version);
        match self.operator {
            "" => true,
            _ if version.is_empty() => false,
            "<<" => order.is_lt(),
            "<=" | "<" => order.is_le(),
            ">>" => order.is_gt(),
            ">=" | ">" => order.is_ge(),
            _ => order.is_eq(),
        }
    }

    /// Whether a package of another architecture than the dependent one's can meet it.
    pub(crate) fn crosses_architectures_to(&self, package: &Package) -> bool {
        match field(&package.paragraph, "Multi-Arch") {
            "foreign" => true,
            "allowed" if self.takes_any_architecture => true,
            _ => self.name.contains(':'),
        }
    }

    /// By name and version alone, as for `Conflicts`. For a dependency, see [`Database::serves`].
    pub(crate) fn is_met_by(&self, package: &Package) -> bool {
        let is_provided = |offer: Relation<'_>| offer.name == self.name && self.allows(offer.version);
        let (name, architecture) = self.name.split_once(':').unwrap_or((self.name, &package.architecture));
        package.name == name && package.architecture == architecture && self.allows(&package.version)
            || package.relations("Provides").flatten().any(is_provided)
    }
}

pub(crate) struct Database {
    pub(crate) packages: Vec<Package>,
    pub(crate) architecture: String,
}

/// dpkg replaces its file for every change, so these tell when to read it again.
type FileVersion = (u64, u64, i64, i64);

impl Database {
    pub(crate) fn read() -> ModuleResult<Arc<Self>> {
        static LAST: Mutex<Option<(FileVersion, Arc<Database>)>> = Mutex::new(None);
        let about = lookup::target(Path::new(STATUS))?.ok_or_else(|| decline("A host without dpkg's database"))?;
        let stamp = (about.ino(), about.len(), about.ctime(), about.ctime_nsec());
        // A change that is under way, or was cut short, is in a journal that is newer than the file.
        let journal = lookup::list_matching(Path::new("/var/lib/dpkg/updates"), "[0-9]*")?;
        if let Some((_, database)) = lock(&LAST).as_ref().filter(|(known, _)| *known == stamp && journal.is_empty()) {
            return Ok(database.clone());
        }
        let mut database =
            Self::parse(&String::from_utf8_lossy(&std::fs::read(STATUS).cannot("read", Path::new(STATUS))?));
        for path in &journal {
            let Some(entry) = lookup::content(path)? else { continue };
            for newer in paragraphs(&String::from_utf8_lossy(&entry)).map(Package::parse) {
                database
                    .packages
                    .retain(|older| (&older.name, &older.architecture) != (&newer.name, &newer.architecture));
                database.packages.push(newer);
            }
        }
        let database = Arc::new(database);
        *lock(&LAST) = journal.is_empty().then(|| (stamp, database.clone()));
        Ok(database)
    }

    pub(crate) fn parse(status: &str) -> Self {
        let packages: Vec<_> = paragraphs(status).map(Package::parse).collect();
        let architecture = packages.iter().find(|package| package.name == "dpkg").map(|dpkg| dpkg.architecture.clone());
        Self { packages, architecture: architecture.unwrap_or_default() }
    }

    fn is_native(&self, architecture: &str) -> bool {
        ["", "all", "native", &self.architecture].contains(&architecture)
    }

    /// Whether the architecture of `package` lets it meet a dependency of `dependent`.
    pub(crate) fn serves(&self, package: &Package, dependent: &Package, relation: &Relation<'_>) -> bool {
        package.architecture == dependent.architecture
            || self.is_native(&package.architecture) && self.is_native(&dependent.architecture)
            || relation.crosses_architectures_to(package)
    }

    /// A name as apt prints it, which has an architecture only if that is foreign.
    pub(crate) fn short_name<'a>(&self, name: &'a str) -> &'a str {
        name.split_once(':').filter(|(_, architecture)| self.is_native(architecture)).map_or(name, |(name, _)| name)
    }

    pub(crate) fn name_of(&self, package: &Package) -> String {
        self.short_name(&format!("{}:{}", package.name, package.architecture)).into()
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Package> {
        let (name, architecture) = name.split_once(':').unwrap_or((name, ""));
        let is_meant = |own: &str| own == architecture || self.is_native(own) && self.is_native(architecture);
        self.packages.iter().find(|package| package.name == name && is_meant(&package.architecture))
    }

    pub(crate) fn installed(&self, name: &str) -> Option<&Package> {
        self.find(name).filter(|package| package.is_installed())
    }
}

/// The order of Debian Policy, section 5.6.12.
pub(crate) fn compare(one: &str, other: &str) -> Ordering {
    let parts = |version| {
        let (epoch, rest) = str::split_once(version, ':').unwrap_or(("", version));
        let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
        [epoch, upstream, revision]
    };
    parts(one)
        .into_iter()
        .zip(parts(other))
        .fold(Ordering::Equal, |order, (one, other)| order.then_with(|| compare_part(one, other)))
}

fn compare_part(mut one: &str, mut other: &str) -> Ordering {
    /// Takes the next run of other characters and the digits after it, in a form that sorts.
    fn take<'a>(rest: &mut &'a str) -> (Vec<i32>, usize, &'a str) {
        let (word, after) = rest.split_at(rest.find(|letter: char| letter.is_ascii_digit()).unwrap_or(rest.len()));
        *rest = after.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let digits = after[..after.len() - rest.len()].trim_start_matches('0');
        let weight = |byte: u8| {
            if byte == b'~' { -1 } else { i32::from(byte) + if byte.is_ascii_alphabetic() { 0 } else { 256 } }
        };
        (word.bytes().map(weight).chain([0]).collect(), digits.len(), digits)
    }
    let mut order = Ordering::Equal;
    while order.is_eq() && !(one.is_empty() && other.is_empty()) {
        order = take(&mut one).cmp(&take(&mut other));
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_in_debians_order() {
        let rising =
            ["1~~", "1~rc1", "1", "1-1", "1-1+b1", "1a", "1+x", "1.9", "1.10", "99999999999999999999999", "1:0.1"];
        for pair in rising.windows(2) {
            assert_eq!(
                (compare(pair[0], pair[1]), compare(pair[1], pair[0])),
                (Ordering::Less, Ordering::Greater),
                "{pair:?}"
            );
        }
        assert_eq!(compare("0:1.01-0", "1.1"), Ordering::Equal);
    }

    #[test]
    fn a_field_has_any_case_and_a_relation_may_name_an_architecture() {
        let package =
            Package::parse("package: z\nARCHITECTURE: i386\nVersion: 2\ndepends: z:i386 (>= 1), z:amd64, z:any");
        let met: Vec<_> = package.relations("Depends").flatten().map(|relation| relation.is_met_by(&package)).collect();
        assert_eq!(met, [true, false, true]);
    }

    #[test]
    fn a_bare_name_means_the_native_package() {
        let entry =
            |name, architecture, status| format!("Package: {name}\nStatus: {status}\nArchitecture: {architecture}\n\n");
        let whole = "install ok installed";
        let removed = "deinstall ok config-files";
        let status = [
            entry("dpkg", "amd64", whole),
            entry("z", "i386", whole),
            entry("z", "amd64", removed),
            entry("d", "all", whole),
        ];
        let database = Database::parse(&status.concat());
        assert_eq!(
            ["z", "z:i386", "d:amd64", "d:i386"].map(|name| database.installed(name).is_some()),
            [false, true, true, false]
        );
    }
}
