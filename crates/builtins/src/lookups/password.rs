//! A random password that is kept in a file, so that later runs get the same one.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use churten_value::{Error, Result, Str, Value, pairs, path, stray_bytes};

use super::lookup::LookupCall;
use super::options::Options;
use crate::crypt::{HashParameters, Scheme};
use crate::random::Random;

pub(super) const OPTIONS: &[&str] = &["length", "chars", "encrypt", "ident", "seed"];

/// The file's content: `PASSWORD salt=SALT ident=IDENT`, the last two only once it has been hashed.
#[derive(Clone, PartialEq)]
struct Stored {
    password: String,
    salt: Option<Str>,
    ident: Option<Str>,
}

pub(super) fn run(query: LookupCall<'_>) -> Result<Vec<Value>> {
    // Every term is read first, so that one which only Python covers leaves no file behind.
    let requests = query.texts()?.iter().map(|term| request(&query, term)).collect::<Result<Vec<_>>>()?;
    requests.iter().map(|request| answer(&query, request)).collect()
}

struct Request {
    file: PathBuf,
    options: Options,
    scheme: Option<Scheme>,
}

fn request(query: &LookupCall<'_>, term: &Str) -> Result<Request> {
    let (first, words) = term.split_once(' ').unwrap_or((term, ""));
    let mut inline = Options { known: OPTIONS, ..Options::default() };
    let name =
        inline.set_all(pairs::parse(&words.into(), false)?)?.map_or(first.to_owned(), |rest| format!("{first} {rest}"));
    if !term.starts_with(&name) {
        return Err(Error::failed("Unrecognized value after key=value parameters given to password lookup"));
    }
    // Ansible forgets the keyword arguments once a term has options of its own.
    if query.templar.rules().password_keeps_keyword_arguments {
        inline.given = query.options.given.iter().chain(&inline.given).collect();
    }
    let options = if inline.given.is_empty() { &query.options } else { &inline };
    let scheme =
        options.text("encrypt")?.filter(|name| !name.is_empty()).map(|name| Scheme::named(&name)).transpose()?;
    let file = path::absolute(&query.templar.scope().base_dir().join(path::expand(pairs::unquote(&name))));
    Ok(Request { file, options: options.clone(), scheme })
}

fn answer(query: &LookupCall<'_>, Request { file, options, scheme }: &Request) -> Result<Value> {
    let stored =
        if file == Path::new("/dev/null") { complete(None, options, *scheme)? } else { keep(file, options, *scheme)? };
    churten_vault::secrets::register(&stored.password);
    match scheme {
        Some(scheme) => scheme
            .hash(
                query.templar,
                &stored.password,
                &HashParameters { salt: stored.salt, ident: stored.ident, ..HashParameters::default() },
            )
            .map(Value::from),
        None => Ok(stored.password.into()),
    }
}

/// The folder is locked meanwhile, so that hosts that ask at once, in this run or another, agree.
fn keep(file: &Path, options: &Options, scheme: Option<Scheme>) -> Result<Stored> {
    let broken = |error: io::Error| Error::failed(format!("Cannot keep a password in '{}': {error}", file.display()));
    let file = path::real(file);
    let folder = file.parent().unwrap_or(&file);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(broken)?;
    let _lock = File::open(folder).and_then(|lock| lock.lock().map(|()| lock)).map_err(broken)?;
    let old = match fs::read(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        data => Some(Stored::parse(
            stray_bytes::decode(data.map_err(broken)?.trim_ascii_end()).trim_start_matches('\u{feff}'),
        )),
    };
    let stored = complete(old.clone(), options, scheme)?;
    if old.as_ref() != Some(&stored) {
        let mut fresh = tempfile::NamedTempFile::new_in(folder).map_err(broken)?;
        fresh
            .write_all(&stray_bytes::encode(&stored.line()))
            .and_then(|()| fresh.as_file().sync_all())
            .map_err(broken)?;
        fresh.persist(&file).map_err(|failure| broken(failure.error))?;
    }
    Ok(stored)
}

/// What is stored, with whatever it lacks made up.
fn complete(old: Option<Stored>, options: &Options, scheme: Option<Scheme>) -> Result<Stored> {
    let mut stored = match old {
        Some(stored) => stored,
        None => {
            let length = usize::try_from(options.int("length")?.unwrap_or(20)).unwrap_or(0);
            let password =
                Random::new(options.text("seed")?.map(Value::from).as_ref())?.text(&alphabet(options)?, length)?;
            Stored { password, salt: None, ident: None }
        }
    };
    let ident = options.text("ident")?;
    if let Some((asked, kept)) = ident.as_ref().zip(stored.ident.as_ref()).filter(|(asked, kept)| asked != kept) {
        return Err(Error::failed(format!(
            "The ident parameter provided ({asked}) does not match the stored one ({kept})."
        )));
    }
    if let Some(scheme) = scheme {
        stored.salt = Some(stored.salt.map_or_else(|| scheme.new_salt().map(Str::from), Ok)?);
        stored.ident = stored.ident.or(ident).or((scheme == Scheme::Bcrypt).then(|| "2b".into()));
    }
    Ok(stored)
}

/// Each part of `chars` is the name of one of Python's sets of characters, or else characters.
fn alphabet(options: &Options) -> Result<String> {
    let parts = match options.raw("chars").and_then(Value::as_str) {
        Some(text) => text.contains(",,").then_some(",").into_iter().chain(text.split(',')).map(Str::from).collect(),
        None => options.texts("chars")?.unwrap_or_else(|| ["ascii_letters", "digits", ".,:-_"].map(Str::from).into()),
    };
    let digits = String::from_iter('0'..='9');
    let lower = String::from_iter('a'..='z');
    let upper = String::from_iter('A'..='Z');
    let punctuation = ('!'..='~').filter(char::is_ascii_punctuation).collect::<String>();
    let space = " \t\n\r\x0b\x0c";
    let expand = |part: &Str| match &**part {
        "ascii_letters" => format!("{lower}{upper}"),
        "ascii_lowercase" => lower.clone(),
        "ascii_uppercase" => upper.clone(),
        "digits" => digits.clone(),
        "hexdigits" => format!("{digits}abcdefABCDEF"),
        "octdigits" => digits[..8].to_owned(),
        "punctuation" => punctuation.clone(),
        "whitespace" => space.to_owned(),
        "printable" => format!("{digits}{lower}{upper}{punctuation}{space}"),
        other => other.to_owned(),
    };
    Ok(parts.iter().map(expand).collect::<String>().replace(['"', '\''], ""))
}

impl Stored {
    fn parse(line: &str) -> Self {
        let (password, rest) = line.rsplit_once(" salt=").unwrap_or((line, ""));
        let (salt, ident) = rest.rsplit_once(" ident=").unwrap_or((rest, ""));
        let [salt, ident] = [salt, ident].map(|text| (!text.is_empty()).then(|| text.into()));
        Self { password: password.to_owned(), salt, ident }
    }

    fn line(&self) -> String {
        let field =
            |name, value: &Option<Str>| value.as_ref().map(|value| format!(" {name}={value}")).unwrap_or_default();
        format!("{}{}{}\n", self.password, field("salt", &self.salt), field("ident", &self.ident))
    }
}
