//! Passes connections on to one of our servers, and breaks all, or one at a chosen request.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use tokio::sync::oneshot;

struct Trap {
    marker: &'static [u8],
    /// How many requests with the marker still pass.
    passes: usize,
    action: Box<dyn FnOnce() + Send>,
}

/// A marker, how many requests with it still pass, and who gets what lets the next one go on.
type Hold = (&'static str, usize, oneshot::Sender<oneshot::Sender<()>>);

pub struct Relay {
    pub port: u16,
    hold: Arc<Mutex<Option<Hold>>>,
    trap: Arc<Mutex<Option<Trap>>>,
    /// The clients so far, or `None` while none is let through.
    clients: Arc<Mutex<Option<Vec<TcpStream>>>>,
}

impl Relay {
    pub fn to(port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (trap, clients) = (Arc::default(), Arc::new(Mutex::new(Some(Vec::new()))));
        let relay = Self {
            port: listener.local_addr().unwrap().port(),
            hold: Arc::default(),
            trap,
            clients,
        };
        let (hold, trap, clients) = (relay.hold.clone(), relay.trap.clone(), relay.clients.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Some(clients) = clients.lock().unwrap().as_mut()
                    && let Ok(server) = TcpStream::connect(("127.0.0.1", port))
                {
                    clients.push(client.try_clone().unwrap());
                    connect(client, server, hold.clone(), trap.clone());
                }
            }
        });
        relay
    }

    /// After `passes` requests that hold `marker`, the next is carried out, but in place of its
    /// answer `action` runs and the connection closes.
    pub fn lose_answer(
        &self,
        marker: &'static str,
        passes: usize,
        action: impl FnOnce() + Send + 'static,
    ) {
        let trap = Trap { marker: marker.as_bytes(), passes, action: Box::new(action) };
        *self.trap.lock().unwrap() = Some(trap);
    }

    /// After `passes` requests that have `marker`, holds back the next until what this then gives
    /// is dropped.
    pub fn hold(
        &self,
        marker: &'static str,
        passes: usize,
    ) -> oneshot::Receiver<oneshot::Sender<()>> {
        let (sender, receiver) = oneshot::channel();
        *self.hold.lock().unwrap() = Some((marker, passes, sender));
        receiver
    }

    /// Breaks the connections there are, and while down those that come.
    pub fn set_down(&self, down: bool) {
        let broken = std::mem::replace(&mut *self.clients.lock().unwrap(), (!down).then(Vec::new));
        broken.into_iter().flatten().for_each(|client| _ = client.shutdown(Shutdown::Both));
    }

    pub fn has_struck(&self) -> bool {
        self.trap.lock().unwrap().is_none()
    }
}

fn connect(
    client: TcpStream,
    server: TcpStream,
    hold: Arc<Mutex<Option<Hold>>>,
    trap: Arc<Mutex<Option<Trap>>>,
) {
    let doomed = Arc::new(AtomicBool::new(false));
    let (is_doomed, sprung) = (doomed.clone(), trap.clone());
    pump(server.try_clone().unwrap(), client.try_clone().unwrap(), move |_| {
        let trap = is_doomed.load(SeqCst).then(|| sprung.lock().unwrap().take());
        trap.flatten().map(|trap| (trap.action)()).is_none()
    });
    pump(client, server, move |bytes| {
        let has = |marker: &[u8]| bytes.windows(marker.len()).any(|window| window == marker);
        let held = hold.lock().unwrap().take_if(|(marker, passes, _)| {
            has(marker.as_bytes()) && std::mem::replace(passes, passes.saturating_sub(1)) == 0
        });
        if let Some((.., holder)) = held {
            let (release, released) = oneshot::channel();
            holder.send(release).unwrap();
            released.blocking_recv().unwrap_err();
        }
        if let Some(trap) = trap.lock().unwrap().as_mut()
            && has(trap.marker)
        {
            doomed.store(trap.passes == 0, SeqCst);
            trap.passes = trap.passes.saturating_sub(1);
        }
        true
    });
}

fn pump(mut from: TcpStream, mut to: TcpStream, passes: impl Fn(&[u8]) -> bool + Send + 'static) {
    to.set_nodelay(true).unwrap();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && passes(&buffer[..length])
            && to.write_all(&buffer[..length]).is_ok()
        {}
        // The other direction may have closed them already.
        let _ = [from, to].map(|stream| stream.shutdown(Shutdown::Both));
    });
}
