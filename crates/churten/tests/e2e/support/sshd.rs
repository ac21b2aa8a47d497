//! A real `sshd` on loopback, behind a relay that adds latency, counts round trips and can cut its connections.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use super::{Project, skip};

const SSHD: &str = "/usr/sbin/sshd";

pub struct Sshd {
    pub port: u16,
    folder: PathBuf,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// The longest chain of messages, each sent after the one before had arrived, that has reached each side.
    depths: [AtomicUsize; 2],
    clients: Mutex<Vec<TcpStream>>,
    /// Nothing gets through on the connections that were made before this many.
    stalled: AtomicUsize,
}

impl Sshd {
    /// Logins get the project's `remote` folder as their home. `round_trip` is added to each exchange.
    pub fn start(test: &str, project: &Project, round_trip: Duration) -> Option<Self> {
        if !Path::new(SSHD).exists() {
            skip(test, "sshd is not installed");
            return None;
        }
        // As root it insists on this folder, which only its service would make.
        let _ = std::fs::create_dir_all("/run/sshd");
        project
            .run("mkdir -p remote ssh && for key in host client; do ssh-keygen -q -t ed25519 -N '' -f ssh/$key; done")
            .exits(0);
        let folder = project.path("ssh");
        let home = project.path("remote");
        let keys = folder.display();
        let home = home.display();
        let settings = "StrictModes no\nPermitUserRC no\nKexAlgorithms curve25519-sha256\nLogLevel QUIET";
        project.write(
            "ssh/config",
            format!("HostKey {keys}/host\nAuthorizedKeysFile {keys}/client.pub\nSetEnv HOME={home}\n{settings}\n"),
        );
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let shared = Arc::new(Shared::default());
        let sshd = Self { port: listener.local_addr().unwrap().port(), folder: folder.clone(), shared: shared.clone() };
        thread::spawn(move || {
            listener.incoming().flatten().for_each(|client| serve(client, &folder, &shared, round_trip / 2))
        });
        Some(sshd)
    }

    /// An inventory's line for a host that is reached through this server, with no shared connection.
    pub fn host(&self, name: &str) -> String {
        let port = self.port;
        let keys = self.folder.display();
        format!(
            "{name} ansible_host=127.0.0.1 ansible_port={port} ansible_private_key_file={keys}/client ansible_ssh_args= \
             ansible_ssh_common_args='-F /dev/null -o StrictHostKeyChecking=no -o UserKnownHostsFile={keys}/known -o LogLevel=ERROR'\n"
        )
    }

    /// How many round trips `work` makes one after another.
    pub fn round_trips(&self, work: impl FnOnce()) -> usize {
        let before = self.shared.depths[0].load(SeqCst);
        work();
        (self.shared.depths[0].load(SeqCst) - before) / 2
    }

    pub fn logins(&self) -> usize {
        self.shared.clients.lock().unwrap().len()
    }

    /// The connections so far carry nothing more, not even their end, as behind a network that drops packets.
    pub fn stall(&self) {
        self.shared.stalled.store(self.logins(), SeqCst);
    }

    /// All that was held up arrives.
    pub fn resume(&self) {
        self.shared.stalled.store(0, SeqCst);
    }

    pub fn cut(&self) {
        for client in self.shared.clients.lock().unwrap().iter() {
            let _ = client.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.resume();
        self.cut();
    }
}

fn serve(client: TcpStream, folder: &Path, shared: &Arc<Shared>, delay: Duration) {
    let (near, far) = UnixStream::pair().unwrap();
    let mut command = Command::new(SSHD);
    command.args(["-i", "-f"]).arg(folder.join("config")).stderr(Stdio::null());
    let mut server = command.stdin(OwnedFd::from(far.try_clone().unwrap())).stdout(OwnedFd::from(far)).spawn().unwrap();
    thread::spawn(move || server.wait());
    client.set_nodelay(true).unwrap();
    shared.clients.lock().unwrap().push(client.try_clone().unwrap());
    let from_client = client.try_clone().unwrap();
    let from_server = near.try_clone().unwrap();
    carry(
        from_client,
        near,
        |near| {
            let _ = near.shutdown(Shutdown::Both);
        },
        0,
        shared,
        delay,
    );
    carry(
        from_server,
        client,
        |client| {
            let _ = client.shutdown(Shutdown::Both);
        },
        1,
        shared,
        delay,
    );
}

fn carry<To: Write + Send + 'static>(
    mut from: impl Read + Send + 'static,
    mut to: To,
    close: fn(&To),
    side: usize,
    shared: &Arc<Shared>,
    delay: Duration,
) {
    let (sender, on_the_way) = mpsc::channel();
    let reading = shared.clone();
    let writing = shared.clone();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((reading.depths[side].load(SeqCst) + 1, buffer[..count].to_vec()));
        }
    });
    let connection = shared.clients.lock().unwrap().len() - 1;
    thread::spawn(move || {
        let wait_while_stalled = || {
            while connection < writing.stalled.load(SeqCst) {
                thread::sleep(Duration::from_millis(10));
            }
        };
        while let Ok(first) = on_the_way.recv() {
            // All that is sent without a pause arrives together, so a slow machine makes no more round trips than a fast one.
            let mut burst = vec![first];
            while !delay.is_zero()
                && let Ok(next) = on_the_way.recv_timeout(delay)
            {
                burst.push(next);
            }
            wait_while_stalled();
            for (depth, bytes) in burst {
                writing.depths[1 - side].fetch_max(depth, SeqCst);
                let _ = to.write_all(&bytes);
            }
        }
        wait_while_stalled();
        close(&to);
    });
}
