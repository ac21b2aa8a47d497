//! Lookups that write, use the network, or read files as editors save them.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, channel};

use crate::support::Bench;

#[test]
fn hosts_that_ask_at_once_get_one_private_password() {
    let folder = tempfile::tempdir().unwrap();
    let bench = Bench::in_folder(folder.path());
    let ask = || bench.text("lookup('password', 'secrets/db length=30')");
    let answers = std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(ask)).map(|thread| thread.join().unwrap()));
    let file = folder.path().join("secrets/db");
    let kept = fs::read_to_string(&file).unwrap();
    assert!(answers.iter().all(|answer| answer.len() == 30 && kept == format!("{answer}\n")));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let hash = || bench.text("lookup('password', 'secrets/db encrypt=md5_crypt')");
    assert_eq!(hash(), hash());
    assert!(fs::read_to_string(&file).unwrap().starts_with(&format!("{} salt=", answers[0])));
    assert_eq!(ask(), answers[0]);
}

#[test]
fn files_give_the_same_however_they_were_saved() {
    let folder = tempfile::tempdir().unwrap();
    let bench = Bench::in_folder(folder.path());
    for (text, probe, expected) in [
        ("[global]\nkey\t= é\n", "lookup('ini', 'key', file='f')", "é"),
        ("key=é\n", "lookup('ini', 'key', file='f', type='properties')", "é"),
        ("key,é\n\nother,b\n", "lookup('csvfile', 'key', file='f', delimiter=',')", "é"),
        ("kept-password\n", "lookup('password', 'f')", "kept-password"),
        ("#jinja2: lstrip_blocks: True\n  {% if i %}\né{% endif %}\n", "lookup('template', 'f') | trim", "é"),
    ] {
        for saved in [
            text.into(),
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.trim_end().into(),
            format!("{text}\n\n"),
        ] {
            fs::write(folder.path().join("f"), &saved).unwrap();
            assert_eq!(bench.text(probe), expected, "{saved:?}");
        }
    }
}

#[test]
fn every_read_of_the_controller_is_announced() {
    let observes = |probe: &str| {
        let bench = Bench::new();
        bench.run(probe).unwrap();
        bench.project.observations.load(Ordering::Relaxed) > 0
    };
    for probe in [
        "lookup('file', 'top.txt')",
        "s is exists",
        "[s] | select('directory')",
        "[s] | map('realpath')",
        "s | fileglob",
        "q('lines', 'true')",
        "q('first_found', s, skip=true)",
    ] {
        assert!(observes(probe), "{probe}");
    }
    for probe in ["q('items', n)", "s is abs", "s | basename", "false and s is exists"] {
        assert!(!observes(probe), "{probe}");
    }
}

/// A server on loopback, and the heads of the requests that it gets.
fn serve() -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (sender, requests) = channel();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let head: String = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .map(|line| line + "\n")
                .collect();
            let status = match head.split(' ').nth(1).unwrap() {
                "/moved" => "302 Found\r\nLocation: /lines",
                "/private" if !head.contains("Basic YWw6c2VzYW1l") => {
                    "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"r\""
                }
                "/digest" => "401 Unauthorized\r\nWWW-Authenticate: Digest realm=\"r\", nonce=\"n\"",
                "/gone" => "404 Not Found",
                _ => "200 OK",
            };
            sender.send(head).unwrap();
            write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 5\r\n\r\na\r\nb\n").unwrap();
        }
    });
    (address, requests)
}

#[test]
fn url_fetches_follows_and_logs_in() {
    let bench = Bench::new();
    let (address, requests) = serve();
    let probe = |path: &str, options: &str| {
        format!("lookup('url', 'http://{address}/{path}', use_proxy=false, use_netrc=false, {options})")
    };
    assert_eq!(bench.text(&probe("lines", "split_lines=false, headers={'X-Name': s}")), "a\r\nb\n");
    assert!(requests.recv().unwrap().to_lowercase().contains("x-name: hello"));
    assert_eq!(bench.text(&probe("private", "username='al', password='sesame'")), "a,b");
    assert_eq!(requests.try_iter().map(|head| head.contains("Basic")).collect::<Vec<_>>(), [false, true]);
    let declined = bench.failure(&probe("digest", "username='al', password='sesame'"));
    assert!(declined.contains("Digest authentication is not native"), "{declined}");
    assert_eq!(requests.try_iter().map(|head| head.contains("Basic")).collect::<Vec<_>>(), [false]);
    assert_eq!(bench.text(&probe("moved", "")), "a,b");
    assert!(bench.failure(&probe("moved", "follow_redirects='none'")).contains("302"));
    assert!(bench.failure(&probe("gone", "")).contains("404"));
    assert!(bench.failure(&probe("lines", "headers={'A': 'b\\r\\nC: d'}")).contains("header"));
    let failure = bench.failure(&probe("private", "").replace("//", "//al:wrong-word@"));
    assert!(failure.contains("401") && !failure.contains("wrong-word"), "{failure}");
}
