//! Frames on a TCP stream: a big-endian `u32` length, a tag byte, and the rest.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use pbft::{Message, Wire};

/// This also bounds the store, since a snapshot travels as one message.
const MAX_BYTES: u32 = 16 << 20;
pub const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub enum Frame {
    Message(Box<Message>),
    /// Asks for the replies to clients to be sent on this connection.
    Subscribe,
    /// Asks for a `Report`.
    Query,
    /// A line about the replica for its operator. Unlike a message, it is not signed.
    Report(String),
}

impl Frame {
    pub fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let mut bytes = vec![0; 4];
        match self {
            Self::Message(message) => {
                bytes.push(0);
                message.encode(&mut bytes);
            }
            Self::Subscribe => bytes.push(1),
            Self::Query => bytes.push(2),
            Self::Report(line) => {
                bytes.push(3);
                line.encode(&mut bytes);
            }
        }
        let length = u32::try_from(bytes.len() - 4).map_err(|_| ErrorKind::InvalidInput)?;
        bytes[..4].copy_from_slice(&length.to_be_bytes());
        stream.write_all(&bytes)
    }

    /// Reads the next frame. After an error the stream is of no further use.
    pub fn read(mut stream: &TcpStream) -> io::Result<Self> {
        let mut length = [0; 4];
        stream.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length);
        if length > MAX_BYTES {
            return Err(ErrorKind::InvalidData.into());
        }
        // The buffer grows with what arrives, not with what the length promises.
        let mut bytes = Vec::new();
        if stream.take(length.into()).read_to_end(&mut bytes)? < length as usize {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let frame = match &bytes[..] {
            [0, rest @ ..] => pbft::from_bytes(rest).map(Box::new).map(Self::Message),
            [1] => Ok(Self::Subscribe),
            [2] => Ok(Self::Query),
            [3, rest @ ..] => pbft::from_bytes(rest).map(Self::Report),
            _ => Err(pbft::Error::Malformed),
        };
        frame.map_err(|error| io::Error::new(ErrorKind::InvalidData, error))
    }
}

pub fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    prepare(TcpStream::connect_timeout(&address, PATIENCE)?)
}

/// Sets a stream up for small frames, and for a peer that may stop reading.
pub fn prepare(stream: TcpStream) -> io::Result<TcpStream> {
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(PATIENCE))?;
    Ok(stream)
}
