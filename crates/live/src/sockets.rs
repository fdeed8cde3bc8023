//! A socket for each node, and the task that reads it.

use std::{
    cell::RefCell,
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use faultgap_topology::NodeId;
use tokio::{
    net::UdpSocket,
    runtime::{Builder, Runtime},
    sync::mpsc::{self, Receiver, Sender},
};

/// The most that UDP over IPv4 can carry.
pub const LARGEST_DATAGRAM: usize = 65_507;
/// Bounds the memory that a flood of foreign datagrams can take.
const INBOX: usize = 256;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; LARGEST_DATAGRAM]);
}

/// A datagram that a node has read.
pub struct Received {
    pub node: NodeId,
    pub from: SocketAddr,
    pub bytes: Vec<u8>,
}

/// The nodes of one trial. Their tasks run on the thread that calls, and end when this is dropped.
pub struct Sockets {
    sockets: Vec<Arc<UdpSocket>>,
    addresses: Vec<SocketAddr>,
    inbox: Receiver<Received>,
    runtime: Runtime,
}

impl Sockets {
    /// Binds a free port of 127.0.0.1 for each node.
    pub fn bind(nodes: u32) -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
        let (outlet, inbox) = mpsc::channel(INBOX);
        let (mut sockets, mut addresses) = (Vec::new(), Vec::new());
        for node in 0..nodes {
            let socket = Arc::new(runtime.block_on(UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)))?);
            addresses.push(socket.local_addr()?);
            runtime.spawn(listen(node, socket.clone(), outlet.clone()));
            // Starts the task and registers the socket now, and not in the trial's own time.
            runtime.block_on(socket.writable())?;
            sockets.push(socket);
        }
        Ok(Self { sockets, addresses, inbox, runtime })
    }

    /// By node.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// The only way out, and it leads only to these same sockets.
    pub(crate) fn send(&self, from: NodeId, to: NodeId, bytes: &[u8]) -> io::Result<()> {
        self.runtime
            .block_on(self.sockets[from as usize].send_to(bytes, self.addresses[to as usize]))
            .map(drop)
    }

    /// Runs the tasks until one has read something, or for `patience` rounded up to milliseconds.
    pub(crate) fn wait(&mut self, timeout: Duration) -> Option<Received> {
        self.runtime.block_on(async { tokio::time::timeout(timeout, self.inbox.recv()).await.ok()? })
    }

    /// Something that has been read already.
    pub(crate) fn take(&mut self) -> Option<Received> {
        self.inbox.try_recv().ok()
    }
}

async fn listen(node: NodeId, socket: Arc<UdpSocket>, outlet: Sender<Received>) {
    while socket.readable().await.is_ok() {
        let read = BUFFER.with_borrow_mut(|buffer| {
            let (length, from) = socket.try_recv_from(buffer).ok()?;
            Some(Received { node, from, bytes: buffer[..length].to_vec() })
        });
        if let Some(received) = read
            && outlet.send(received).await.is_err()
        {
            return;
        }
    }
}
