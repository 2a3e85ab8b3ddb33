//! TCP sockets, as `ss -tmi` lists them.

use serde::Serialize;

/// A connection that has carried less is a control channel or a login.
const BULK_MIN: u64 = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SocketDump {
    #[serde(skip)]
    pub file: String,
    pub sockets: Vec<Socket>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Socket {
    pub local: String,
    pub peer: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub congestion: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    /// Under ss's names, with `skmem`'s as `skmem_rb` and so on. Times are in ms, and shares in percent.
    #[serde(flatten)]
    pub fields: std::collections::BTreeMap<&'static str, f64>,
}

impl Socket {
    pub fn get(&self, name: &str) -> Option<f64> {
        self.fields.get(name).copied()
    }

    fn mostly(&self, this_way: &str, that_way: &str) -> bool {
        let bytes = |name| self.get(name).unwrap_or(0.0);
        let is_loopback =
            ["127.", "[::1]", "::1:", "[::ffff:127."].iter().any(|one| self.peer.starts_with(one));
        !is_loopback && bytes(this_way) >= BULK_MIN as f64 && bytes(this_way) > bytes(that_way)
    }

    pub fn receives(&self) -> bool {
        self.mostly("bytes_received", "bytes_acked")
    }

    pub fn sends(&self) -> bool {
        self.mostly("bytes_acked", "bytes_received")
    }
}
